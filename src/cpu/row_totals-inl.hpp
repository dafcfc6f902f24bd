// Sums and maxima along one contiguous row, for softmax, layer norm and the losses.

#include <numeric>

#include "autodiff/core/create.hpp"
#include "cpu/math-inl.hpp"

#if defined(AUTODIFF_ROW_TOTALS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_ROW_TOTALS_INL
#undef AUTODIFF_ROW_TOTALS_INL
#else
#define AUTODIFF_ROW_TOTALS_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// The sum of `term(at)` over [0, size). Blocks are added in float64, so that the rounding error
/// does not grow with the length.
template <class T, class Term>
HWY_INLINE double sum_terms(Index size, const Term& term) {
  constexpr Index block = 64 * Vec<T>::lanes;
  double total = 0;
  for (Index first = 0; first < size; first += block) {
    Vec<T> sum;
    for_lanes<T>(std::min(block, size - first),
                 [&](auto at) { sum += at.pad(term(moved(at, first))); });
    total += sum.sum();
  }
  return total;
}

/// The sum of `piece_sum(begin, end)` over the pieces of a `parallel_for`, added in order.
template <class PieceSum>
double parallel_sum(Index count, Index grain, const PieceSum& piece_sum) {
  if (count <= grain) return piece_sum(Index{0}, count);
  Tensor scratch = empty({ceil_div(count, grain)}, DType::f64);
  auto* sums = output<double>(scratch);
  parallel_for(count, grain,
               [&](Index begin, Index end) { sums[begin / grain] = piece_sum(begin, end); });
  return std::accumulate(sums, sums + scratch.size(), 0.0);
}

/// What to subtract from values with this maximum so that exp cannot overflow. An infinite maximum
/// gives 0, since subtracting it would make NaN.
template <class T>
HWY_INLINE Vec<T> exp_shift(Vec<T> maximum) {
  return select(abs(maximum) < infinity<T>, maximum, Vec<T>());
}

/// The same for a row. NaN is ignored here, and shows up in the sum of the exponentials.
template <class T>
HWY_INLINE T exp_shift(const T* row, Index size) {
  Vec<T> best = -infinity<T>;
  for_lanes<T>(size, [&](auto at) { best = at_least(best, at.pad(at.load(row), best)); });
  const T maximum = best.max();
  return std::abs(maximum) < infinity<T> ? maximum : T{0};
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
