// The rest of <cmath> for a Vec, with the C library's results at zeros, infinities and NaN.

#include "cpu/special-inl.hpp"
#include "kernels/formulas/polygamma.hpp"

#if defined(AUTODIFF_CALCULATOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_CALCULATOR_INL
#undef AUTODIFF_CALCULATOR_INL
#else
#define AUTODIFF_CALCULATOR_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

// Without the instructions for them, Highway's roundings lose the sign of a zero.
template <class T>
HWY_INLINE Vec<T> floor(Vec<T> x) {
  return copysign<T>(hn::Floor(x.raw), x);
}

template <class T>
HWY_INLINE Vec<T> ceil(Vec<T> x) {
  return copysign<T>(hn::Ceil(x.raw), x);
}

template <class T>
HWY_INLINE Vec<T> trunc(Vec<T> x) {
  return copysign<T>(hn::Trunc(x.raw), x);
}

template <class T>
HWY_INLINE Vec<T> rint(Vec<T> x) {
  if constexpr (HWY_TARGET == HWY_EMU128 || HWY_TARGET == HWY_SCALAR) {  // which round twice
    return by_lane([](T v) { return std::rint(v); }, x);
  }
  return hn::Round(x.raw);
}

/// Rounded once, from more digits, so that a power of the base gives a whole number.
template <class T, class Exact>
HWY_INLINE Vec<T> scaled_log(Vec<T> x, Wide<T> scale, Exact exact) {
  if constexpr (!HWY_NATIVE_FMA) return by_lane(exact, x);
  const auto is_usual = is_positive_normal(x);
  const Wide<T> y = wide_log(select(is_usual, x, Vec<T>(1))).times(scale);
  return or_by_lane(is_usual, y.high + y.low, exact, x);
}

template <class T>
HWY_INLINE Vec<T> log2(Vec<T> x) {
  return scaled_log(x, Wide<T>::constant(std::numbers::log2e, 2.0355273740931033e-17),
                    [](T v) { return std::log2(v); });
}

template <class T>
HWY_INLINE Vec<T> log10(Vec<T> x) {
  return scaled_log(x, Wide<T>::constant(std::numbers::log10e, 1.098319650216765e-17),
                    [](T v) { return std::log10(v); });
}

template <class T>
HWY_INLINE Vec<T> tan(Vec<T> x) {
  const typename Vec<T>::Tag tag;
  const auto in_range = abs(x) < largest_angle;
  const auto angle = select(in_range, x, Vec<T>()).raw;
  const Vec<T> y = select(equal(x, 0), x, Vec<T>(hn::Sin(tag, angle)) / hn::Cos(tag, angle));
  return or_by_lane(
      in_range, y, [](T v) { return std::tan(v); }, x);
}

template <class T>
HWY_INLINE Vec<T> asin(Vec<T> x) {
  return hn::Asin(typename Vec<T>::Tag(), x.raw);
}

template <class T>
HWY_INLINE Vec<T> acos(Vec<T> x) {
  return hn::Acos(typename Vec<T>::Tag(), x.raw);
}

template <class T>
HWY_INLINE Vec<T> atan(Vec<T> x) {
  return hn::Atan(typename Vec<T>::Tag(), x.raw);
}

template <class T>
HWY_INLINE Vec<T> atan2(Vec<T> y, Vec<T> x) {
  const auto is_usual = hn::And(abs(y) < infinity<T>, abs(x) < infinity<T>);
  const Vec<T> larger = at_least(abs(x), abs(y));
  Vec<T> angle =
      atan(at_most(abs(x), abs(y)) / select(hn::And(is_usual, larger > 0), larger, Vec<T>(1)));
  angle = select(abs(y) > abs(x), std::numbers::pi / 2 - angle, angle);
  angle = select(copysign(Vec<T>(1), x) < 0, std::numbers::pi - angle, angle);
  return or_by_lane(
      is_usual, copysign(angle, y), [](T a, T b) { return std::atan2(a, b); }, y, x);
}

/// e^x is finite up to here.
template <class T>
inline constexpr double largest_exponent = is_float32<T> ? 88 : 709;

template <class T>
HWY_INLINE Vec<T> sinh(Vec<T> x) {
  const Vec<T> rise = expm1(at_most(abs(x), largest_exponent<T>));
  return or_by_lane(
      abs(x) <= largest_exponent<T>, copysign(0.5 * (rise + rise / (rise + 1)), x),
      [](T v) { return std::sinh(v); }, x);
}

template <class T>
HWY_INLINE Vec<T> cosh(Vec<T> x) {
  const Vec<T> e = exp(at_most(abs(x), largest_exponent<T>));
  return or_by_lane(
      abs(x) <= largest_exponent<T>, mul_add(e, 0.5, 0.5 / e), [](T v) { return std::cosh(v); }, x);
}

/// Up to here, squares are far from overflowing.
inline constexpr double moderate = 0x1p60;

template <class T>
HWY_INLINE Vec<T> asinh(Vec<T> x) {
  const Vec<T> a = at_most(abs(x), moderate);
  const Vec<T> y = log1p(mul_add(a, a / (1 + sqrt(mul_add(a, a, 1))), a));
  return or_by_lane(
      abs(x) <= moderate, copysign(y, x), [](T v) { return std::asinh(v); }, x);
}

template <class T>
HWY_INLINE Vec<T> acosh(Vec<T> x) {
  const auto in_range = hn::And(x >= 1, x <= moderate);
  const Vec<T> t = select(in_range, x - 1, Vec<T>());
  return or_by_lane(
      in_range, log1p(t + sqrt(t * (t + 2))), [](T v) { return std::acosh(v); }, x);
}

template <class T>
HWY_INLINE Vec<T> atanh(Vec<T> x) {
  const auto in_range = abs(x) < 1;
  const Vec<T> a = select(in_range, abs(x), Vec<T>());
  return or_by_lane(
      in_range, copysign(0.5 * log1p(2 * a / (1 - a)), x), [](T v) { return std::atanh(v); }, x);
}

template <class T>
HWY_INLINE Vec<T> hypot(Vec<T> a, Vec<T> b) {
  const Vec<T> larger = at_least(abs(a), abs(b));
  const auto is_usual = hn::And(hn::And(abs(a) <= moderate, abs(b) <= moderate),
                                hn::Or(larger > 0x1p-50, equal(larger, 0)));
  const Vec<T> x = select(is_usual, larger, Vec<T>());
  const Vec<T> y = select(is_usual, at_most(abs(a), abs(b)), Vec<T>());
  return or_by_lane(
      is_usual, sqrt(mul_add(x, x, y * y)), [](T u, T v) { return std::hypot(u, v); }, a, b);
}

/// Exact: the rounded quotient is right or one too large, and a fused multiply-add loses nothing.
template <class T>
HWY_INLINE Vec<T> fmod(Vec<T> a, Vec<T> b) {
  const auto exact = [](T u, T v) { return std::fmod(u, v); };
  if constexpr (!HWY_NATIVE_FMA) return by_lane(exact, a, b);
  const auto is_usual =
      hn::And(abs(a) * (2 * std::numeric_limits<T>::epsilon()) < abs(b), abs(b) < infinity<T>);
  const Vec<T> x = select(is_usual, abs(a), Vec<T>());
  const Vec<T> y = select(is_usual, abs(b), Vec<T>(1));
  const Vec<T> rest = mul_add(-trunc(x / y), y, x);
  return or_by_lane(is_usual, copysign(rest + select(rest < 0, y, Vec<T>()), a), exact, a, b);
}

template <class T>
HWY_INLINE Vec<T> erfc(Vec<T> x) {
#if HWY_NATIVE_FMA
  const Vec<T> tail = abs(bell(x, 1)) * erfcx(at_most(abs(x), 30));  // never -0
  return select(equal(x, 0), Vec<T>(1), select(x < 0, 2 - tail, tail));
#else
  return by_lane([](T v) { return std::erfc(v); }, x);
#endif
}

/// lgamma(2 + t) / t, for |t| up to 1/2.
template <class T>
HWY_INLINE Vec<T> lgamma_near_2(Vec<T> t) {
  if constexpr (is_float32<T>) {
    return polynomial(t, 0.422784335, 0.322467018, -0.0673522941, 0.0205816254, -0.00738592088,
                      0.00287886868, -0.00118748481, 0.00057025125, -0.000250562021);
  } else {
    return polynomial(t, 0.42278433509846713, 0.3224670334241132, -0.06735230105319563,
                      0.02058080842778338, -0.007385551028935545, 0.002890510330865901,
                      -0.0011927539009983087, 0.0005096695196526673, -0.00022315497746292723,
                      9.945761692157133e-05, -4.4923727564247656e-05, 2.050601970174762e-05,
                      -9.45628851510172e-06, 4.3828545383846665e-06, -1.9743106888421067e-06,
                      9.242852225162277e-07, -5.811277768921246e-07, 2.7475390051909663e-07);
  }
}

/// Stirling's series from 8 up. A smaller x steps to 2 by gamma(x + 1) = x gamma(x).
template <class T>
HWY_INLINE Vec<T> lgamma(Vec<T> argument) {
  const auto is_usual = hn::And(argument > 0, argument <= moderate);
  const Vec<T> x = select(is_usual, argument, Vec<T>(1));
  const Vec<T> small = at_most(x, 8);
  const Vec<T> whole = rint(small);
  Vec<T> factors =
      select(whole < 1, mul_add(small, small, small), select(whole < 2, small, Vec<T>(1)));
  for (int k = 1; k <= 6; ++k) factors = factors * select(whole > k + 1, small - k, Vec<T>(1));
  const Vec<T> logarithm = log(select(x < 8, factors, x));

  const Vec<T> t = small - whole;
  const Vec<T> stepped = mul_add(t, lgamma_near_2(t), select(whole < 2, -logarithm, logarithm));
  const Vec<T> r = 1 / at_least(x, 8);
  const Vec<T> tail = r * polynomial(r * r, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680,
                                     1.0 / 1188, -691.0 / 360360, 1.0 / 156);
  constexpr double constant = 0.4189385332046727;  // (log(2 pi) - 1) / 2
  const Vec<T> stirling = mul_add(x - 0.5, logarithm - 1, tail + constant);

  const auto exact = [](double v) {
    int sign = 0;  // which std::lgamma would write to a global, from every thread
    return ::lgamma_r(v, &sign);
  };
  return or_by_lane(is_usual, select(x < 8, stepped, stirling), exact, argument);
}

template <class T>
HWY_INLINE Vec<T> polygamma(int order, Vec<T> x) {
  return by_lane([order](double v) { return gamma_function::polygamma(order, v); }, x);
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
