// Elementary functions of a Vec, right over the whole range: Highway's own turn NaN, infinity and
// large arguments into ordinary numbers.

#include <hwy/contrib/math/math-inl.h>

#include <limits>

#include "ops/cpu/simd-inl.hpp"

#if defined(AUTODIFF_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_MATH_INL
#undef AUTODIFF_MATH_INL
#else
#define AUTODIFF_MATH_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();

template <class T>
HWY_INLINE Vec<T> exp(Vec<T> x) {
  constexpr double overflows = std::is_same_v<T, float> ? 89 : 710;
  const Vec<T> bounded = at_least(at_most(x, overflows), -2 * overflows);
  return select(is_nan(x), x, Vec<T>(hn::Exp(typename Vec<T>::Tag(), bounded.raw)));
}

template <class T>
HWY_INLINE Vec<T> log(Vec<T> x) {
  Vec<T> y = hn::Log(typename Vec<T>::Tag(), x.raw);
  y = select(x < infinity<T>, y, x);
  y = select(x < 0, Vec<T>(std::numeric_limits<T>::quiet_NaN()), y);
  return select(equal(x, 0), Vec<T>(-infinity<T>), y);
}

/// log(1 + x), with the rounding of the sum divided out (Goldberg, 1991).
template <class T>
HWY_INLINE Vec<T> log1p(Vec<T> x) {
  const Vec<T> sum = 1 + x;
  const Vec<T> y = select(equal(sum, 1), x, log(sum) * (x / (sum - 1)));
  return select(x < infinity<T>, y, x);
}

/// Neither tail overflows or loses its relative accuracy.
template <class T>
HWY_INLINE Vec<T> sigmoid(Vec<T> x) {
  const Vec<T> e = exp(-abs(x));
  return select(x < 0, e, Vec<T>(1)) / (1 + e);
}

template <class T>
HWY_INLINE Vec<T> tanh(Vec<T> x) {
  return select(is_nan(x), x, Vec<T>(hn::Tanh(typename Vec<T>::Tag(), x.raw)));
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
