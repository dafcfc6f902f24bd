// Elementary functions of a Vec, right to a few units in the last place over the whole range:
// Highway's own turn NaN, infinity and large arguments into ordinary numbers.

#include <hwy/contrib/math/math-inl.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "cpu/simd-inl.hpp"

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
template <class T, int Lift = 0>
struct ExpParts {
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;

  // Adding this rounds to a whole number, and leaves n + Lift + bias in the low bits.
  static constexpr double rounder = (is_float32<T> ? 0x1.8p23 : 0x1.8p52) + Lift + bias;

  /// The x at which `power` is exactly 0. A product with it does not underflow, which is slow.
  static constexpr double vanishing = -(Lift + bias) * std::numbers::ln2;

  // ln 2 comes in two parts, of which the first is short enough to multiply exactly.
  static constexpr double ln2_high = is_float32<T> ? 0x1.63p-1 : 0x1.62e42feep-1;
  static constexpr double ln2_low = is_float32<T> ? -2.1219444005469057e-4 : 1.9082149292705877e-10;

  HWY_INLINE explicit ExpParts(Vec<T> x)
      : ExpParts(x, [x](Vec<T> whole) HWY_ATTR { return mul_add(whole, -ln2_high, x); }) {}

  /// `reduced(n)` is x - n ln2_high, for a caller that knows x to more digits than it can hold.
  HWY_INLINE ExpParts(Vec<T> x, const auto& reduced)
      : rounded(mul_add(x, std::numbers::log2e, rounder)),
        n(rounded - rounder),
        r(mul_add(n, -ln2_low, reduced(n))) {
    if constexpr (is_float32<T>) {
      q = polynomial(r, 1, 0.500000006, 0.166665428, 0.0416662822, 0.00836660412, 0.00139464322);
    } else {
      q = polynomial(r, 1, 0.5000000000000006, 0.16666666666666682, 0.041666666666572955,
                     0.008333333333316642, 0.0013888888932562854, 0.0001984126989851257,
                     2.480150424651037e-05, 2.7557232036579605e-06, 2.7626400705987675e-07,
                     2.5113170924672264e-08);
    }
  }

  [[nodiscard]] HWY_INLINE auto exponent_bits() const {
    return hn::BitCast(hn::RebindToUnsigned<typename Vec<T>::Tag>(), rounded.raw);
  }

  static HWY_INLINE Vec<T> from_exponent(auto bits) {
    return hn::BitCast(typename Vec<T>::Tag(), hn::ShiftLeft<fraction_bits>(bits));
  }

  /// 2^(n + Lift), for n + Lift from -bias, which gives 0, to bias + 1, which gives infinity.
  [[nodiscard]] HWY_INLINE Vec<T> power() const { return from_exponent(exponent_bits()); }

  Vec<T> rounded;
  Vec<T> n;
  Vec<T> r;
  Vec<T> q;
};

template <class T>
HWY_INLINE Vec<T> exp(Vec<T> x) {
  // 2^n itself may be out of range, so it comes as two factors, each with its own bias.
  using Parts = ExpParts<T, ExpParts<T>::bias>;
  const Parts parts(at_least(at_most(x, is_float32<T> ? 89 : 710), Parts::vanishing));
  const auto both = parts.exponent_bits();
  const auto half = hn::ShiftRight<1>(both);
  return mul_add(parts.r, parts.q, 1) * Parts::from_exponent(half) *
         Parts::from_exponent(hn::Sub(both, half));
}

/// For x <= 0, one power is enough: it is lifted clear of the subnormals, and lowered last.
template <class T>
using DecayParts = ExpParts<T, is_float32<T> ? 32 : 64>;

template <class T>
HWY_INLINE Vec<T> decay_from(const DecayParts<T>& parts) {
  return mul_add(parts.r, parts.q, 1) * (parts.power() * (is_float32<T> ? 0x1p-32 : 0x1p-64));
}

/// e^x for x <= 0, in fewer steps.
template <class T>
HWY_INLINE Vec<T> exp_of_negative(Vec<T> x) {
  return decay_from<T>(DecayParts<T>(at_least(x, DecayParts<T>::vanishing)));
}

/// 1 - e^-x for x from 0 to 40, without cancellation.
template <class T>
HWY_INLINE Vec<T> one_minus_decay(Vec<T> x) {
  const ExpParts<T> parts(-x);
  const Vec<T> power = parts.power();
  return mul_add(-power, parts.r * parts.q, 1 - power);
}

template <class T>
HWY_INLINE Vec<T> log(Vec<T> x) {
  // Highway scales every lane up as if it were subnormal, which would overflow in a large one.
  const auto is_large = x > 0x1p100;
  Vec<T> y =
      hn::Log(typename Vec<T>::Tag(), (x * select(is_large, Vec<T>(0x1p-64), Vec<T>(1))).raw);
  y += select(is_large, Vec<T>(64 * std::numbers::ln2), Vec<T>());
  y = select(x < infinity<T>, y, x);
  y = select(x < 0, Vec<T>(std::numeric_limits<T>::quiet_NaN()), y);
  return select(equal(x, 0), Vec<T>(-infinity<T>), y);
}

/// log(1 + x), with the rounding of the sum divided out (Goldberg, 1991).
template <class T>
HWY_INLINE Vec<T> log1p(Vec<T> x) {
  const Vec<T> sum = 1 + x;
  const auto is_lost = equal(sum, 1);
  const Vec<T> y = select(is_lost, x, log(sum) * (x / select(is_lost, sum, sum - 1)));
  return select(equal(x, infinity<T>), x, y);
}

/// Neither tail overflows or loses its relative accuracy.
template <class T>
HWY_INLINE Vec<T> sigmoid(Vec<T> x) {
  const Vec<T> e = exp_of_negative(-abs(x));
  return select(x < 0, e, Vec<T>(1)) / (1 + e);
}

/// The same in fewer steps, for a result that may be 0 where it would be subnormal.
template <class T>
HWY_INLINE Vec<T> sigmoid_gate(Vec<T> x) {
  constexpr double limit = (ExpParts<T>::bias + 1) * std::numbers::ln2;
  const ExpParts<T> parts(at_least(at_most(-x, limit), -40));
  return 1 / mul_add(mul_add(parts.r, parts.q, 1), parts.power(), 1);
}

template <class T>
HWY_INLINE Vec<T> tanh(Vec<T> x) {
  const Vec<T> rise = one_minus_decay(2 * at_most(abs(x), 20));
  return copysign(rise / (2 - rise), x);
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
