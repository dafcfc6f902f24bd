// OpenBLAS's threads would fight ours, and cut a product by their number, which changes the
// rounding. But that number is the host program's to set. So each call is one that OpenBLAS finds
// too small to share out, whatever the number, and the threads are ours.

#include "cpu/blas.hpp"

#include <cassert>
#include <complex>
#include <limits>
#include <span>
#include <xtensor-blas/xblas_config.hpp>
// Not xblas.hpp: in 0.23 it reads the config too late, and gives plain loops in place of BLAS.
#include <xflens/cxxblas/cxxblas.cxx>  // NOLINT(bugprone-suspicious-include)

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"

// Declared here because <cblas.h> clashes with xtensor-blas's own declarations.
extern "C" int openblas_get_parallel();

namespace autodiff {
namespace {

// OpenBLAS keeps a gemv on the calling thread below 2,304 elements times its
// GEMM_MULTITHREAD_THRESHOLD, which is 4, and a dot up to 10,000.
constexpr Index max_elements = 9215;

xt::blas_index_t narrow(Index value) {
  if (value > std::numeric_limits<xt::blas_index_t>::max()) {
    fail<ShapeError>("a matrix with {} rows or columns is too large for BLAS", value);
  }
  return static_cast<xt::blas_index_t>(value);
}

/// y += a x, for at most `max_elements`. gemv takes contiguous rows four at a time, and is slower
/// than dot on long ones that are left over.
template <class T>
void add_block(Index rows, Index depth, Strided<const T> a, const T* x, Index x_step, T* y) {
  const bool by_rows = a.column_step == 1;
  for (Index left = rows == 1 || (by_rows && depth >= 256) ? rows % 4 : 0; left > 0; --left) {
    T sum = 0;
    cxxblas::dot<xt::blas_index_t>(narrow(depth), a.at(--rows, 0).data, narrow(a.column_step), x,
                                   narrow(x_step), sum);
    y[rows] += sum;
  }
  if (rows == 0) return;
  cxxblas::gemv<xt::blas_index_t>(by_rows ? cxxblas::RowMajor : cxxblas::ColMajor, cxxblas::NoTrans,
                                  narrow(rows), narrow(depth), T{1}, a.data,
                                  narrow(by_rows ? a.row_step : a.column_step), x, narrow(x_step),
                                  T{1}, y, 1);
}

/// y += a x, in blocks that are long where a is contiguous.
template <class T>
void add_product(Index rows, Index depth, Strided<const T> a, const T* x, Index x_step, T* y) {
  const Index lines = max_elements / (a.column_step == 1 ? depth : rows) / 4 * 4;
  const Index height = a.column_step == 1 ? lines : rows;
  const Index length = a.column_step == 1 ? depth : lines;
  const auto lock = lock_if_serial();
  for (Index row = 0; row < rows; row += height) {
    for (Index k = 0; k < depth; k += length) {
      add_block(std::min(height, rows - row), std::min(length, depth - k), a.at(row, k),
                x + k * x_step, x_step, y + row);
    }
  }
}

}  // namespace

std::unique_lock<std::mutex> lock_if_serial() {
  static constinit std::mutex mutex;
  return openblas_get_parallel() == 0 ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
}

// The depth is cut into pieces, whose sums are added in float64. BLAS sums a contiguous row in
// several chains at once, so such pieces may be longer.
template <class T>
void matrix_times_vector(Index rows, Index depth, Strided<const T> a, const T* x, Index x_step,
                         T* y, Write write) {
  constexpr Index longest_line = 2048;
  const bool by_rows = a.column_step == 1;
  const Index length = std::min(depth, by_rows ? longest_line : 256);
  if (length == depth && rows * depth <= max_elements) {
    if (write == Write::overwrite) std::fill_n(y, rows, T{0});
    const auto lock = lock_if_serial();
    return add_block(rows, depth, a, x, x_step, y);
  }
  const Index height = by_rows ? round_up(4 * element_grain / length, 16) : longest_line;
  const Index pieces = ceil_div(depth, length);
  const Index down = ceil_div(rows, height);
  Tensor partial = pieces > 1 ? empty({pieces, rows}, dtype_of<T>) : Tensor();
  T* const sums = pieces > 1 ? output<T>(partial) : y;
  const Index grain = ceil_div(4 * element_grain, std::min(rows, height) * length);
  parallel_for(down * pieces, grain, [&](Index begin, Index end) {
    for (Index task = begin; task < end; ++task) {
      const Index row = task / pieces * height;
      const Index k = task % pieces * length;
      const Index used = std::min(height, rows - row);
      T* to = sums + task % pieces * rows + row;
      if (pieces > 1 || write == Write::overwrite) std::fill_n(to, used, T{0});
      add_product(used, std::min(length, depth - k), a.at(row, k), x + k * x_step, x_step, to);
    }
  });
  if (pieces == 1) return;
  Tensor wide = zeros({rows}, DType::f64);
  const std::span totals(output<double>(wide), rows);
  if (write == Write::add) std::copy_n(y, rows, totals.begin());
  for (Index piece = 0; piece < pieces; ++piece) {
    for (Index row = 0; row < rows; ++row) totals[row] += sums[piece * rows + row];
  }
  std::ranges::transform(totals, y, [](double total) { return static_cast<T>(total); });
}

template void matrix_times_vector(Index, Index, Strided<const float>, const float*, Index, float*,
                                  Write);
template void matrix_times_vector(Index, Index, Strided<const double>, const double*, Index,
                                  double*, Write);

}  // namespace autodiff
