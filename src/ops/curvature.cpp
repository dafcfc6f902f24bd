// The activations' second derivatives. Each is made of other ops, so every higher order follows.
// In a tail each is a product of accurate factors, never a difference, and x is bounded where it
// multiplies one that has vanished.

#include "autodiff/ops/activation.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "ops/activation_call.hpp"

namespace autodiff {
namespace formulas {
namespace {

Var bounded(const Var& x, double limit = far) { return clamp(x, -limit, limit); }

// `curved(formula, w, x)` is w times the derivative of `formula.slope(x)`.

// These slopes take the output.
Var curved(Exp /*f*/, const Var& w, const Var& /*y*/) { return w; }
Var curved(Sqrt /*f*/, const Var& w, const Var& y) { return times_slope(power(-1), 0.5 * w, y); }
Var curved(Sigmoid /*f*/, const Var& w, const Var& y) { return times_slope(DSigmoid{}, w, y); }
Var curved(Tanh /*f*/, const Var& w, const Var& y) { return times_slope(DTanh{}, w, y); }

Var curved(Log /*f*/, const Var& w, const Var& x) { return times_slope(power(-1), w, x); }
Var curved(Sin /*f*/, const Var& w, const Var& x) { return times_slope(Cos{}, w, x); }
Var curved(Cos /*f*/, const Var& w, const Var& x) { return times_slope(Sin{}, -w, x); }
Var curved(Monomial<2> /*f*/, const Var& w, const Var& /*x*/) { return 2 * w; }
Var curved(DSigmoid /*f*/, const Var& w, const Var& /*x*/) { return -2 * w; }
Var curved(DTanh /*f*/, const Var& w, const Var& /*x*/) { return -2 * w; }

template <int Exponent>
Var curved(Monomial<Exponent> /*f*/, const Var& w, const Var& x) {
  return times_slope(Monomial<Exponent - 1>{}, Exponent * w, x);
}

/// A whole power ends in zeros, rather than in 0 x^-1, which is NaN at 0.
Var curved(OneOf<Pow, SmallPow> auto f, const Var& w, const Var& x) {
  if (f.exponent == 0 || f.exponent == 1) return {};
  return times_slope(power(f.exponent - 1), f.exponent * w, x);
}

Var curved(HardGate f, const Var& w, const Var& x) {
  return where(abs(x) <= f.edge, w / f.edge, 0);
}

Var curved(Elu f, const Var& w, const Var& x) { return where(x > 0, 0, times_slope(f, w, x)); }

Var curved(TanhKeepingInput /*f*/, const Var& w, const Var& x) {
  return times_slope(SechSq{}, w, x);
}

Var curved(SechSq /*f*/, const Var& w, const Var& x) {
  const Var s = sechsq(x);
  return w * (s * (4 - 6 * s));
}

/// sigmoid(x) = (1 + tanh(x / 2)) / 2.
Var curved(SigmoidKeepingInput /*f*/, const Var& w, const Var& x) {
  return times_slope(SechSq{}, 0.125 * w, 0.5 * x);
}

Var curved(Softplus /*f*/, const Var& w, const Var& x) {
  return times_slope(SigmoidKeepingInput{}, w, x);
}

Var curved(LogSigmoid /*f*/, const Var& w, const Var& x) { return curved(Softplus{}, -w, x); }

Var curved(Swish /*f*/, const Var& w, const Var& x) {
  const Var z = bounded(x);
  return times_slope(SigmoidKeepingInput{}, w * (2 - z * tanh(0.5 * z)), z);
}

/// With t = tanh(softplus(x)) and s = sigmoid(x), it is t' (2 + x (1 - s - 2 t s)).
Var curved(Mish f, const Var& w, const Var& x) {
  const Var z = bounded(x);
  const Var soft = softplus(z);
  const Var s = sigmoid(z);
  const Var bend = sechsq(soft) * s * (2 + z * (sigmoid(-z) - 2 * tanh(soft) * s));
  return where(x >= f.threshold, 0, w * bend);
}

/// (2 - x^2) / (2 q^(5/2)), where q = 1 + x^2. Past the bound it has underflowed.
Var curved(Dish /*f*/, const Var& w, const Var& x) {
  const Var q = 1 + pow(bounded(x, x.dtype() == DType::f32 ? 1e18 : 1e150), 2);
  return w * ((1.5 / q - 0.5) * pow(q, -1.5));
}

Var curved(Erf f, const Var& w, const Var& x) {
  const Var z = bounded(x);
  return times_slope(f, w * (-2 * z), z);
}

/// (2 - x^2) times the normal density.
Var curved(Gelu /*f*/, const Var& w, const Var& x) {
  constexpr double peak = Gelu::root_half * std::numbers::inv_sqrtpi;
  const Var squared = pow(bounded(x), 2);
  return w * ((2 * peak - peak * squared) * exp(-0.5 * squared));
}

/// For x sigmoid(u), it is sigmoid'(u) (2 u' + x u'' - x u'^2 tanh(u / 2)).
Var curved(GeluApprox /*f*/, const Var& w, const Var& x) {
  constexpr double linear = GeluApprox::linear;
  constexpr double cubic = GeluApprox::cubic;
  const Var z = bounded(x, 30);
  const Var squared = pow(z, 2);
  const Var u = z * (linear + cubic * squared);
  const Var rate = linear + 3 * cubic * squared;
  const Var bend = 2 * linear + 12 * cubic * squared - z * pow(rate, 2) * tanh(0.5 * u);
  return times_slope(SigmoidKeepingInput{}, w * bend, u);
}

template <class Formula>
concept Straight = OneOf<Formula, Abs, Clamp, ClippedLinear, LeakyRelu, Relu>;

}  // namespace
}  // namespace formulas

Var times_curvature(const ActivationCall& activation, const Var& a, const Var& b,
                    const Var& saved) {
  Var result;
  activation.formula.visit(formulas::Activations(), [&]<class Formula>(Formula formula) {
    if constexpr (!formulas::Straight<Formula>) result = formulas::curved(formula, a * b, saved);
  });
  return result;
}

}  // namespace autodiff
