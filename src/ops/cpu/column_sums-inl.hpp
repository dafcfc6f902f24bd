#include "ops/cpu/simd-inl.hpp"

#if defined(AUTODIFF_COLUMN_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_COLUMN_SUMS_INL
#undef AUTODIFF_COLUMN_SUMS_INL
#else
#define AUTODIFF_COLUMN_SUMS_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// Sums the first `width` columns of a matrix whose rows lie `stride` apart. Rows are summed in
/// blocks, which keeps a block in cache across the columns and the rounding error small.
template <class T>
void sum_columns(const T* x, Index rows, Index width, Index stride, Sink<T> sums) {
  constexpr Index block_rows = 32;
  const Index grain = round_up(std::max<Index>(128, row_grain(rows)), 16);
  parallel_for(width, grain, [&](Index begin, Index end) {
    Sink<T> sink = sums + begin;
    for (Index first = 0; first == 0 || first < rows; first += block_rows, sink.add = true) {
      const Index last = std::min(rows, first + block_rows);
      for_lanes<T>(end - begin, [&](auto at) {
        Vec<T> sum;
        for (Index row = first; row < last; ++row) sum += at.load(x + row * stride + begin);
        at.store(sink, sum);
      });
    }
  });
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
