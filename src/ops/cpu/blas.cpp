#include "ops/cpu/blas.hpp"

#include <limits>
#include <xtensor-blas/xblas.hpp>

#include "core/fail.hpp"
#include "core/parallel.hpp"

// Declared here because <cblas.h> clashes with xtensor-blas's own declarations.
extern "C" void openblas_set_num_threads(int count);
extern "C" [[gnu::weak]] int blas_thread_shutdown_();  // null in a build without threads

namespace autodiff {
namespace {

// OpenBLAS's threads ignore CPU quotas, fight ours, and cut the work by their number, which
// changes the rounding. So it runs on one thread, and the tiles are ours.
void use_one_blas_thread() {
  [[maybe_unused]] static const bool done = (openblas_set_num_threads(1), true);
}

// Its idle threads spin for a tenth of a second after loading, on the cores that ours need. They
// are ended before main, when nothing can be using them; it starts new ones if a program asks for
// some.
[[maybe_unused]] const bool blas_threads_ended = [] {
  use_one_blas_thread();
  return blas_thread_shutdown_ != nullptr && blas_thread_shutdown_() == 0;
}();

// Equal tiles of at most `limit`, and an even number of them so that two threads share evenly.
Index tile_size(Index size, Index limit) {
  if (size <= limit) return size;
  return round_up(ceil_div(size, round_up(ceil_div(size, limit), 2)), 16);
}

xt::blas_index_t narrow(Index value) {
  if (value > std::numeric_limits<xt::blas_index_t>::max()) {
    fail<ShapeError>("a matrix with {} rows or columns is too large for BLAS", value);
  }
  return static_cast<xt::blas_index_t>(value);
}

template <class T>
cxxblas::Transpose orientation(const Factor<T>& factor) {
  return factor.transposed ? cxxblas::Trans : cxxblas::NoTrans;
}

}  // namespace

template <class T>
void blas_product(ProductSize size, Factor<T> a, Factor<T> b, T* c, Index c_stride, Write write) {
  if (size.rows == 0 || size.columns == 0) return;
  if (size.depth == 0) {
    for (Index row = 0; row < size.rows && write == Write::overwrite; ++row) {
      std::fill_n(c + row * c_stride, size.columns, T{0});
    }
    return;
  }
  use_one_blas_thread();
  const Index tile_rows = tile_size(size.rows, 320);
  const Index tile_columns = tile_size(size.columns, 512);
  const Index tiles_across = ceil_div(size.columns, tile_columns);
  run_tasks(ceil_div(size.rows, tile_rows) * tiles_across, [&](Index tile) {
    const Index row = tile / tiles_across * tile_rows;
    const Index column = tile % tiles_across * tile_columns;
    // The strided form of xt::blas::gemm, whose result must be a whole matrix and not a tile.
    cxxblas::gemm<xt::blas_index_t>(
        cxxblas::RowMajor, orientation(a), orientation(b),
        narrow(std::min(tile_rows, size.rows - row)),
        narrow(std::min(tile_columns, size.columns - column)), narrow(size.depth), T{1},
        a.data + (a.transposed ? row : row * a.stride), narrow(a.stride),
        b.data + (b.transposed ? column * b.stride : column), narrow(b.stride),
        write == Write::add ? T{1} : T{0}, c + row * c_stride + column, narrow(c_stride));
  });
}

template void blas_product(ProductSize, Factor<float>, Factor<float>, float*, Index, Write);
template void blas_product(ProductSize, Factor<double>, Factor<double>, double*, Index, Write);

}  // namespace autodiff
