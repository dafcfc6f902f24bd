// OpenBLAS's threads would fight ours, and cut a product by their number, which changes the
// rounding. But that number is the host program's to set. So each call is one that OpenBLAS finds
// too small to share out, whatever the number, and the threads are ours.

#include "cpu/blas.hpp"

#include <limits>
#include <mutex>
#include <xtensor-blas/xblas.hpp>

#include "core/fail.hpp"
#include "core/parallel.hpp"

// Declared here because <cblas.h> clashes with xtensor-blas's own declarations.
extern "C" int openblas_get_parallel();

namespace autodiff {
namespace {

// OpenBLAS stays on the calling thread while rows * columns * depth is at most 65,536 times its
// GEMM_MULTITHREAD_THRESHOLD, which is 4.
constexpr Index cube_side = 64;
constexpr Index max_volume = cube_side * cube_side * cube_side;

/// A cube is best, as OpenBLAS copies both factors in each call. A short side lets the others grow.
ProductSize block_size(ProductSize tile) {
  const auto longest = [](Index whole, Index area) {
    return std::min(whole, max_volume / area / cube_side * cube_side);
  };
  ProductSize block{std::min(tile.rows, cube_side), std::min(tile.columns, cube_side), 0};
  block.depth = longest(tile.depth, block.rows * block.columns);
  if (block.columns < tile.columns) block.columns = longest(tile.columns, block.rows * block.depth);
  if (block.rows < tile.rows) block.rows = longest(tile.rows, block.columns * block.depth);
  return block;
}

// Equal tiles of at most `limit`, and an even number of them so that two threads share evenly.
Index tile_size(Index size, Index limit) {
  if (size <= limit) return size;
  return round_up(ceil_div(size, round_up(ceil_div(size, limit), 2)), 16);
}

/// OpenBLAS's serial build gives two threads that call it at once the same scratch memory.
std::unique_lock<std::mutex> lock_if_serial() {
  static constinit std::mutex mutex;
  return openblas_get_parallel() == 0 ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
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

/// What lies below and to the right of an element, as the product sees the factor.
template <class T>
Factor<T> from(Factor<T> factor, Index row, Index column) {
  factor.data += factor.transposed ? column * factor.stride + row : row * factor.stride + column;
  return factor;
}

template <class T>
void multiply_tile(ProductSize size, Factor<T> a, Factor<T> b, T* c, Index c_stride, Write write) {
  const ProductSize block = block_size(size);
  const auto lock = lock_if_serial();
  for (Index k = 0; k < size.depth; k += block.depth, write = Write::add) {
    for (Index column = 0; column < size.columns; column += block.columns) {
      for (Index row = 0; row < size.rows; row += block.rows) {
        // The strided form of xt::blas::gemm, whose result must be a whole matrix and not a block.
        cxxblas::gemm<xt::blas_index_t>(
            cxxblas::RowMajor, orientation(a), orientation(b),
            narrow(std::min(block.rows, size.rows - row)),
            narrow(std::min(block.columns, size.columns - column)),
            narrow(std::min(block.depth, size.depth - k)), T{1}, from(a, row, k).data,
            narrow(a.stride), from(b, k, column).data, narrow(b.stride),
            write == Write::add ? T{1} : T{0}, c + row * c_stride + column, narrow(c_stride));
      }
    }
  }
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
  const Index tile_rows = tile_size(size.rows, 320);
  const Index tile_columns = tile_size(size.columns, 512);
  const Index tiles_across = ceil_div(size.columns, tile_columns);
  run_tasks(ceil_div(size.rows, tile_rows) * tiles_across, [&](Index tile) {
    const Index row = tile / tiles_across * tile_rows;
    const Index column = tile % tiles_across * tile_columns;
    multiply_tile<T>({std::min(tile_rows, size.rows - row),
                      std::min(tile_columns, size.columns - column), size.depth},
                     from(a, row, 0), from(b, 0, column), c + row * c_stride + column, c_stride,
                     write);
  });
}

template void blas_product(ProductSize, Factor<float>, Factor<float>, float*, Index, Write);
template void blas_product(ProductSize, Factor<double>, Factor<double>, double*, Index, Write);

}  // namespace autodiff
