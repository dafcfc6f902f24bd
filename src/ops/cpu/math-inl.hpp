// Elementary functions of a Vec, right to a few units in the last place over the whole range:
// Highway's own turn NaN, infinity and large arguments into ordinary numbers.

#include <hwy/contrib/math/math-inl.h>

#include <cmath>
#include <limits>
#include <numbers>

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
inline constexpr bool is_float32 = std::is_same_v<T, float>;

/// The coefficients start with the constant term.
template <class T, class... Higher>
HWY_INLINE Vec<T> polynomial(Vec<T> x, double lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return lowest;
  } else {
    return mul_add(polynomial(x, higher...), x, lowest);
  }
}

template <class T>
HWY_INLINE Vec<T> copysign(Vec<T> magnitude, Vec<T> sign) {
  return hn::CopySign(magnitude.raw, sign.raw);
}

/// e^x = 2^n (1 + r q), where x = n ln 2 + r with n whole, and q is a minimax fit of (e^r - 1) / r.
/// |n| must stay below twice the largest exponent.
template <class T>
struct ExpParts {
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;

  // Adding this rounds to a whole number, and leaves that plus two exponent biases in the low bits.
  static constexpr double rounder = is_float32<T> ? 0x1.8p23 + 2 * 127 : 0x1.8p52 + 2 * 1023;

  HWY_INLINE explicit ExpParts(Vec<T> x)
      : rounded(mul_add(x, std::numbers::log2e, rounder)), n(rounded - rounder) {
    // ln 2 comes in two parts, of which the first is short enough to multiply exactly.
    if constexpr (is_float32<T>) {
      r = mul_add(n, 2.1219444005469057e-4, mul_add(n, -0x1.63p-1, x));
      q = polynomial(r, 1, 0.500000006, 0.166665428, 0.0416662822, 0.00836660412, 0.00139464322);
    } else {
      r = mul_add(n, -1.9082149292705877e-10, mul_add(n, -0x1.62e42feep-1, x));
      q = polynomial(r, 1, 0.5000000000000006, 0.16666666666666682, 0.041666666666572955,
                     0.008333333333316642, 0.0013888888932562854, 0.0001984126989851257,
                     2.480150424651037e-05, 2.7557232036579605e-06, 2.7626400705987675e-07,
                     2.5113170924672264e-08);
    }
  }

  /// value * 2^n.
  [[nodiscard]] HWY_INLINE Vec<T> scale(Vec<T> value) const {
    using Raw = typename Vec<T>::Raw;
#if HWY_TARGET == HWY_AVX3
    if constexpr (is_float32<T>) {
      return Raw{_mm512_maskz_scalef_ps(0xffff, value.raw.raw, n.raw.raw)};
    } else {
      return Raw{_mm512_maskz_scalef_pd(0xff, value.raw.raw, n.raw.raw)};
    }
#else
    // In two factors, because 2^n itself may be out of range.
    const typename Vec<T>::Tag tag;
    const auto both = hn::BitCast(hn::RebindToUnsigned<decltype(tag)>(), rounded.raw);
    const auto half = hn::ShiftRight<1>(both);
    const Raw first = hn::BitCast(tag, hn::ShiftLeft<fraction_bits>(half));
    const Raw second = hn::BitCast(tag, hn::ShiftLeft<fraction_bits>(hn::Sub(both, half)));
    return value * first * second;
#endif
  }

  Vec<T> rounded;
  Vec<T> n;
  Vec<T> r;
  Vec<T> q;
};

template <class T>
HWY_INLINE Vec<T> exp(Vec<T> x) {
  // Arithmetic that underflows is very slow, and masked scores of -infinity are common.
  const auto vanishes = x < (is_float32<T> ? -104 : -746);
  const ExpParts<T> parts(select(vanishes, Vec<T>(), at_most(x, is_float32<T> ? 89 : 710)));
  return select(vanishes, Vec<T>(), parts.scale(mul_add(parts.r, parts.q, 1)));
}

/// 1 - e^-x for x >= 0, without cancellation.
template <class T>
HWY_INLINE Vec<T> one_minus_decay(Vec<T> x) {
  const ExpParts<T> parts(-at_most(x, 40));
  const Vec<T> power = parts.scale(1);
  return mul_add(-power, parts.r * parts.q, 1 - power);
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
  return select(equal(x, infinity<T>), x, y);
}

/// Neither tail overflows or loses its relative accuracy.
template <class T>
HWY_INLINE Vec<T> sigmoid(Vec<T> x) {
  const Vec<T> e = exp(-abs(x));
  return select(x < 0, e, Vec<T>(1)) / (1 + e);
}

template <class T>
HWY_INLINE Vec<T> tanh(Vec<T> x) {
  const Vec<T> rise = one_minus_decay(2 * abs(x));
  return copysign(rise / (2 - rise), x);
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
