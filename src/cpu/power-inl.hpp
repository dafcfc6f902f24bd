// x^y = e^(y log x), in which the exponential magnifies the logarithm's error up to 700 times. So
// that logarithm is carried with about ten more bits than its type has.

#include "cpu/by_lane-inl.hpp"
#include "cpu/math-inl.hpp"

#if defined(AUTODIFF_POWER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_POWER_INL
#undef AUTODIFF_POWER_INL
#else
#define AUTODIFF_POWER_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// 2 atanh(s) = 2 s + s^3 (2/3 + z atanh_series(z)), for z = s^2 up to 1/9.
template <class T>
HWY_INLINE Vec<T> atanh_series(Vec<T> z) {
  if constexpr (is_float32<T>) {
    return polynomial(z, 0.399999776, 0.285778562, 0.219376942, 0.221121173);
  } else {
    return polynomial(z, 0.3999999999999999, 0.2857142857144203, 0.2222222221823443,
                      0.1818181863894861, 0.15384588850349365, 0.1333421450848069,
                      0.11746996059620718, 0.10744425623415135, 0.07931958912915696,
                      0.14817756058250106);
  }
}

/// A number with twice the digits: high + low. Its products need a fused multiply-add.
template <class T>
struct Wide {
  static HWY_INLINE Wide constant(double high, double low) {
    const auto rounded = static_cast<T>(high);
    return {rounded, (high - rounded) + low};
  }

  /// For |a| >= |b|, or a = 0.
  static HWY_INLINE Wide sum(Vec<T> a, Vec<T> b) {
    const Vec<T> rounded = a + b;
    return {rounded, b - (rounded - a)};
  }

  [[nodiscard]] HWY_INLINE Wide times(Vec<T> factor) const {
    const Vec<T> rounded = high * factor;
    return {rounded, mul_add(low, factor, mul_add(high, factor, -rounded))};
  }

  [[nodiscard]] HWY_INLINE Wide times(Wide factor) const {
    const Wide product = times(factor.high);
    return {product.high, mul_add(high, factor.low, product.low)};
  }

  Vec<T> high;
  Vec<T> low;
};

template <class T>
HWY_INLINE auto is_positive_normal(Vec<T> x) {
  return hn::And(x >= std::numeric_limits<T>::min(), x < infinity<T>);
}

/// For a positive, normal x = 2^n m with m near 1: n ln 2 + 2 atanh(s), where s = (m - 1) / (m +
/// 1).
template <class T>
HWY_INLINE Wide<T> wide_log(Vec<T> x) {
  using Parts = ExpParts<T>;
  const typename Vec<T>::Tag tag;
  const auto bits = [](Vec<T> value) HWY_ATTR {
    return hn::BitCast(hn::RebindToUnsigned<typename Vec<T>::Tag>(), value.raw);
  };
  const auto biased = hn::ShiftRight<Parts::fraction_bits>(
      hn::Add(bits(x), hn::Sub(bits(1), bits(std::numbers::sqrt2 / 2))));
  constexpr double unit = is_float32<T> ? 0x1p23 : 0x1p52;  // its lowest bits count whole numbers
  const Vec<T> n = Vec<T>(hn::BitCast(tag, hn::Or(biased, bits(unit)))) - (unit + Parts::bias);
  const Vec<T> m = hn::BitCast(
      tag, hn::Add(hn::Sub(bits(x), hn::ShiftLeft<Parts::fraction_bits>(biased)), bits(1)));

  const Vec<T> f = m - 1;
  const Vec<T> reciprocal = 1 / (m + 1);
  const Vec<T> s = f * reciprocal;
  const Vec<T> s_low = mul_add(-s, f, f - 2 * s) * reciprocal;
  const Wide<T> z = Wide<T>{s, 0}.times(s);
  const Wide<T> cube = z.times(s);
  const Wide<T> third = cube.times(Wide<T>::constant(2.0 / 3, 3.700743415417188e-17));
  const Vec<T> rest = mul_add(z.high, mul_add(cube.high, atanh_series(z.high), 2 * s_low),
                              mul_add(s_low, 2, third.low));

  const Wide<T> fraction = Wide<T>::sum(2 * s, third.high);
  const Wide<T> whole = Wide<T>::sum(n * Parts::ln2_high, fraction.high);
  return Wide<T>::sum(whole.high, mul_add(n, Parts::ln2_low, (whole.low + fraction.low) + rest));
}

template <class T>
HWY_INLINE Vec<T> wide_exp(Wide<T> x) {
  using Parts = ExpParts<T, ExpParts<T>::bias>;  // two factors, as in exp
  const Vec<T> bounded = at_least(at_most(x.high, is_float32<T> ? 89 : 710), Parts::vanishing);
  const Vec<T> low = select(equal(bounded, x.high), x.low, Vec<T>());
  const Parts parts(bounded,
                    [&](Vec<T> n) HWY_ATTR { return mul_add(n, -Parts::ln2_high, bounded) + low; });
  const auto both = parts.exponent_bits();
  const auto half = hn::ShiftRight<1>(both);
  return mul_add(parts.r, parts.q, 1) * Parts::from_exponent(half) *
         Parts::from_exponent(hn::Sub(both, half));
}

/// As in C. It is too long to gain from being inlined.
template <class T>
HWY_NOINLINE Vec<T> pow(Vec<T> x, Vec<T> exponent) {
  const auto exact = [](T a, T b) { return std::pow(a, b); };
  if constexpr (!HWY_NATIVE_FMA) return by_lane(exact, x, exponent);
  const Vec<T> p = at_least(at_most(exponent, 0x1p70), -0x1p70);  // beyond, all is 0, 1 or infinity
  const auto is_normal = is_positive_normal(abs(x));
  Vec<T> y = wide_exp(wide_log(select(is_normal, abs(x), Vec<T>(1))).times(p));
  const auto is_number = equal(p, p);
  if (hn::AllTrue(typename Vec<T>::Tag(), hn::And(is_positive_normal(x), is_number))) return y;

  const auto is_zero = equal(x, 0);
  y = select(is_zero, select(p > 0, Vec<T>(), select(p < 0, Vec<T>(infinity<T>), y)), y);
  const auto is_whole = equal(Vec<T>(hn::Trunc(p.raw)), p);
  const auto is_even = equal(2 * Vec<T>(hn::Trunc((0.5 * p).raw)), p);
  y = select(hn::AndNot(is_even, is_whole), copysign(y, x), y);
  y = select(hn::AndNot(is_whole, x < 0), Vec<T>(std::numeric_limits<T>::quiet_NaN()), y);
  return or_by_lane(hn::And(hn::Or(is_normal, is_zero), is_number), y, exact, x, exponent);
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
