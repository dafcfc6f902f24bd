// The rarer functions of a Vec, which only the activations need. Polynomials are minimax fits.

#include "cpu/by_lane-inl.hpp"
#include "cpu/math-inl.hpp"
#include "cpu/power-inl.hpp"

#if defined(AUTODIFF_SPECIAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_SPECIAL_INL
#undef AUTODIFF_SPECIAL_INL
#else
#define AUTODIFF_SPECIAL_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// What rounding takes away from x * x.
template <class T>
HWY_INLINE Vec<T> square_error(Vec<T> x) {
#if HWY_NATIVE_FMA
  return mul_add(x, x, -(x * x));
#else
  // The upper half of the digits squares exactly.
  constexpr int dropped = (std::numeric_limits<T>::digits + 1) / 2;
  const typename Vec<T>::Tag tag;
  const auto bits = hn::BitCast(hn::RebindToUnsigned<decltype(tag)>(), x.raw);
  const Vec<T> high = hn::BitCast(tag, hn::ShiftLeft<dropped>(hn::ShiftRight<dropped>(bits)));
  return (high * high - x * x) + (x - high) * (x + high);
#endif
}

#if HWY_NATIVE_FMA
/// Takes the place of the formulas' own e^(-rate x^2): a fused multiply-add reduces the square
/// before it is rounded, so there is nothing to correct.
template <class T>
HWY_INLINE Vec<T> bell(Vec<T> x, double rate) {
  using Parts = DecayParts<T>;
  const Vec<T> a = at_most(abs(x), 1000);
  const Vec<T> scaled = -rate * a;
  const auto reduced = [&](Vec<T> n) HWY_ATTR { return mul_add(scaled, a, n * -Parts::ln2_high); };
  return decay_from<T>(Parts(at_least(scaled * a, Parts::vanishing), reduced));
}
#endif

/// erf(a) = 1 - e^(-a p(a)), up to where it rounds to 1.
template <class T>
HWY_INLINE Vec<T> erf(Vec<T> x) {
  constexpr int saturated = is_float32<T> ? 4 : 6;
  const Vec<T> a = at_most(abs(x), saturated);
  Vec<T> p;
  if constexpr (is_float32<T>) {
    p = polynomial(a, 1.12837921, 0.636616497, 0.102814405, -0.0193216936, 0.000205674095,
                   0.00125178546, -0.000381017773, 4.07107818e-05);
  } else {
    p = polynomial(a, 1.1283791670955126, 0.6366197723676118, 0.10277260330005428,
                   -0.019128446962982333, -0.00020919523106461134, 0.0016962105346235976,
                   -0.000590146832690878, 2.5955265895997238e-05, 6.428987961682184e-05,
                   -2.9323315290444496e-05, 2.795569110742816e-06, 3.5649885221711924e-06,
                   -2.430042224972946e-06, 8.538701810549038e-07, -1.7417069050148746e-07,
                   8.401057436693911e-09, 7.773509923069253e-09, -3.1510538234863784e-09,
                   6.807319887241643e-10, -9.543564421013662e-11, 8.716911585893112e-12,
                   -4.752592061931826e-13, 1.1794262828125058e-14);
  }
  return copysign(select(a >= saturated, Vec<T>(1), one_minus_decay(a * p)), x);
}

/// e^(x^2) erfc(x) = p((x - k) / (x + k)) / (x + k), for x from 0 to where e^(-x^2) underflows.
/// Beyond that it is only rough.
template <class T>
HWY_INLINE Vec<T> erfcx(Vec<T> x) {
  constexpr int k = is_float32<T> ? 2 : 3;
  const Vec<T> reciprocal = 1 / (x + k);
  const Vec<T> u = (x - k) * reciprocal;
  if constexpr (is_float32<T>) {
    return reciprocal * polynomial(u, 1.02158274, -0.68716096, 0.279469549, -0.036435496,
                                   -0.0214830802, 0.00643910446, 0.00297889009, -0.00075759377,
                                   -0.000463136667);
  } else {
    return reciprocal *
           polynomial(u, 1.0740069070883398, -0.8833944531698822, 0.5902283571040958,
                      -0.3104672619007182, 0.11952776128764227, -0.026827234619973467,
                      -0.0012124166347503823, 0.0030340619389795606, -0.0005483096131797486,
                      -0.00027677736832401454, 0.00010756103341030784, 3.039592041798272e-05,
                      -1.746903715826032e-05, -4.742494501357915e-06, 2.762383469557623e-06,
                      9.85793959948961e-07, -4.0484210856579174e-07, -2.1724300388522462e-07,
                      4.512754159602192e-08, 3.835137793018165e-08, -2.11128086010429e-09,
                      -3.4223110351179035e-09);
  }
}

/// e^x - 1 = 2^n r q + (2^n - 1), all halved so that 2^n stays in range.
template <class T>
HWY_INLINE Vec<T> expm1(Vec<T> x) {
  const ExpParts<T, -1> parts(at_least(at_most(x, is_float32<T> ? 89 : 710), -40));
  const Vec<T> half = parts.power();
  return select(abs(x) < 0x1p-60, x, 2 * mul_add(half, parts.r * parts.q, half - 0.5));
}

/// log(1 + e^-x) for x >= 0. With e = e^-x and s = e / (2 + e), it is 2 atanh(s), and 2 s = e - s
/// e.
template <class T>
HWY_INLINE Vec<T> log1p_decay(Vec<T> x) {
  const Vec<T> e = exp_of_negative(-x);
  // Where s no longer counts, its powers would underflow, which is slow.
  const Vec<T> s = select(e < (is_float32<T> ? 0x1p-26 : 0x1p-56), Vec<T>(), e) / (2 + e);
  const Vec<T> z = s * s;
  return mul_add(s, mul_add(z, mul_add(z, atanh_series(z), 2.0 / 3), -e), e);
}

/// Highway's sine and cosine hold up to here. The C library takes the lanes past that, and NaN.
inline constexpr double largest_angle = 39000;

template <class T>
HWY_INLINE Vec<T> sin(Vec<T> x) {
  const auto in_range = abs(x) < largest_angle;
  const Vec<T> y = hn::Sin(typename Vec<T>::Tag(), select(in_range, x, Vec<T>()).raw);
  return or_by_lane(
      in_range, select(equal(x, 0), x, y), [](T v) { return std::sin(v); }, x);
}

template <class T>
HWY_INLINE Vec<T> cos(Vec<T> x) {
  const auto in_range = abs(x) < largest_angle;
  const Vec<T> y = hn::Cos(typename Vec<T>::Tag(), select(in_range, x, Vec<T>()).raw);
  return or_by_lane(
      in_range, y, [](T v) { return std::cos(v); }, x);
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
