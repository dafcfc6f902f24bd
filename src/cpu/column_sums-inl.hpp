#include "autodiff/core/runtime.hpp"
#include "cpu/long_sums.hpp"
#include "cpu/simd-inl.hpp"

#if defined(AUTODIFF_COLUMN_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_COLUMN_SUMS_INL
#undef AUTODIFF_COLUMN_SUMS_INL
#else
#define AUTODIFF_COLUMN_SUMS_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// Sums the first `width` columns of a matrix whose rows lie `stride` apart, on this thread. Rows
/// are summed in blocks, which keeps a block in cache across the columns and the rounding error
/// small.
template <class T>
HWY_NOINLINE void sum_columns_here(const T* x, Index rows, Index width, Index stride,
                                   Sink<T> sums) {
  constexpr Index block_rows = 32;
  LongSums<T> long_sums(sums.data, width);
  for (Index first = 0; first == 0 || first < rows; first += block_rows, sums.add = true) {
    long_sums.next_block();
    const Index last = std::min(rows, first + block_rows);
    for_strips<T>(width, [&](auto at, auto vectors) {
      std::array<Vec<T>, vectors> strip;
      for (Index row = first; row < last; ++row) {
        for (Index v = 0; v < vectors; ++v) strip[v] += at.load(x + row * stride + v * at.count);
      }
      for (Index v = 0; v < vectors; ++v) at.store(sums + v * at.count, strip[v]);
    });
  }
}

/// The same, threaded. A column's sum does not depend on which columns share its task.
template <class T>
void sum_columns(const T* x, Index rows, Index width, Index stride, Sink<T> sums) {
  if (rows * width <= 2 * element_grain) return sum_columns_here(x, rows, width, stride, sums);
  const Index grain = round_up(std::max(ceil_div(width, threads()), row_grain(rows)), 16);
  parallel_for(width, grain, [&](Index begin, Index end) {
    sum_columns_here(x + begin, rows, end - begin, stride, sums + begin);
  });
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
