// Scalar functions on the lanes of a Vec: for rare functions, and for the rare arguments of others.

#include "cpu/simd-inl.hpp"

#if defined(AUTODIFF_BY_LANE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_BY_LANE_INL
#undef AUTODIFF_BY_LANE_INL
#else
#define AUTODIFF_BY_LANE_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

template <class T>
HWY_INLINE std::array<T, Vec<T>::lanes> lanes_of(Vec<T> x) {
  std::array<T, Vec<T>::lanes> lanes;
  x.store(lanes.data());
  return lanes;
}

template <class T, class Function, class... Operands>
HWY_NOINLINE void fill_lanes(T* y, const T* is_done, Function function, const Operands*... x) {
#pragma GCC unroll 1
  for (Index i = 0; i < Vec<T>::lanes; ++i) {
    if (is_done[i] == 0) y[i] = static_cast<T>(function(x[i]...));
  }
}

/// `y` in the lanes where it `is_right`, and `function(x...)` in the others.
template <class T, class Function, class... Operands>
HWY_INLINE Vec<T> or_by_lane(typename Vec<T>::Mask is_right, Vec<T> y, Function function,
                             Operands... x) {
  if (HWY_LIKELY(hn::AllTrue(typename Vec<T>::Tag(), is_right))) return y;
  auto lanes = lanes_of(y);
  fill_lanes(lanes.data(), lanes_of(select(is_right, Vec<T>(1), Vec<T>())).data(), function,
             lanes_of(x).data()...);
  return Vec<T>::load(lanes.data());
}

template <class T, class Function, class... Operands>
HWY_INLINE Vec<T> by_lane(Function function, Vec<T> first, Operands... others) {
  return or_by_lane(hn::FirstN(typename Vec<T>::Tag(), 0), first, function, first, others...);
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
