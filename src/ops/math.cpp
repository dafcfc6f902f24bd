// The mathematical functions of one operand, and their slopes.

#include "autodiff/ops/math.hpp"

#include "kernels/math.hpp"
#include "ops/check.hpp"
#include "ops/integer_math.hpp"
#include "ops/math_call.hpp"

namespace autodiff {
namespace formulas {
namespace {

// `sloped(formula, d, x, y)` is d times the slope at x, where the value is y.

Var sloped(Log1p /*f*/, const Var& d, const Var& x, const Var& /*y*/) { return d / (1 + x); }
Var sloped(Expm1 /*f*/, const Var& d, const Var& x, const Var& /*y*/) { return d * exp(x); }

Var sloped(Log2 /*f*/, const Var& d, const Var& x, const Var& /*y*/) {
  return d * std::numbers::log2e / x;
}

Var sloped(Log10 /*f*/, const Var& d, const Var& x, const Var& /*y*/) {
  return d * std::numbers::log10e / x;
}

Var sloped(Rsqrt /*f*/, const Var& d, const Var& /*x*/, const Var& y) {
  return (-0.5 * d) * pow(y, 3);
}

Var sloped(Tan /*f*/, const Var& d, const Var& /*x*/, const Var& y) { return d * (1 + square(y)); }

// dtanh is 1 - x^2 without cancellation, and hypot is sqrt(1 + x^2) without overflow.
Var sloped(Asin /*f*/, const Var& d, const Var& x, const Var& /*y*/) { return d * rsqrt(dtanh(x)); }
Var sloped(Acos /*f*/, const Var& d, const Var& x, const Var& y) {
  return sloped(Asin{}, -d, x, y);
}
Var sloped(Atanh /*f*/, const Var& d, const Var& x, const Var& /*y*/) { return d / dtanh(x); }
Var sloped(Asinh /*f*/, const Var& d, const Var& x, const Var& /*y*/) { return d / hypot(x, 1); }

Var sloped(Atan /*f*/, const Var& d, const Var& x, const Var& /*y*/) {
  return d * pow(hypot(x, 1), -2);
}

Var sloped(Acosh /*f*/, const Var& d, const Var& x, const Var& /*y*/) {
  return d * (rsqrt(x - 1) * rsqrt(x + 1));
}

Var sloped(Sinh /*f*/, const Var& d, const Var& x, const Var& /*y*/) { return d * cosh(x); }
Var sloped(Cosh /*f*/, const Var& d, const Var& x, const Var& /*y*/) { return d * sinh(x); }

Var sloped(Erfc /*f*/, const Var& d, const Var& x, const Var& /*y*/) {
  return times_slope(Erf{}, -d, x);
}

Var sloped(LGamma /*f*/, const Var& d, const Var& x, const Var& /*y*/) { return d * digamma(x); }

Var sloped(Digamma /*f*/, const Var& d, const Var& x, const Var& /*y*/) {
  return d * polygamma(1, x);
}

Var sloped(Polygamma f, const Var& d, const Var& x, const Var& /*y*/) {
  return d * polygamma(f.order + 1, x);
}

Var sloped(NanToNum /*f*/, const Var& d, const Var& x, const Var& /*y*/) {
  return where(autodiff::isfinite(x), d, 0);
}

Var sloped(Huber f, const Var& d, const Var& x, const Var& /*y*/) {
  return d * clamp(x, -f.delta, f.delta);
}

Var sloped(OneOf<Ceil, Floor, Round, Sign, Trunc> auto /*f*/, const Var& /*d*/, const Var& /*x*/,
           const Var& /*y*/) {
  return {};
}

}  // namespace
}  // namespace formulas

namespace {

struct MathFunctionOp {
  static constexpr auto rule = Rule::elementwise;
  std::string_view name;
  FormulaCall formula;

  Tensor forward(Forward& call, const Tensor& x) const {
    call.keep_layout();
    Check(name).real("x", x);
    Tensor y = empty_like(x);
    kernels<MathKernels>(x.device()).evaluate(formula, x, y);
    return y;
  }

  [[nodiscard]] Var partial(const RuleCall& call, std::size_t /*input*/, const Var& d) const {
    Var result;
    formula.visit(formulas::MathFunctions(),
                  [&](auto f) { result = formulas::sloped(f, d, call.input(), call.output()); });
    return result;
  }
};

template <class Formula>
Var function_of(const Var& x, const Formula& formula = {}) {
  return apply(MathFunctionOp{listed_name<Formula>(), {formula, formulas::MathFunctions()}}, x);
}

template <class Formula>
Var unless_integers(const Var& x) {
  return holds_integers(x) ? x : function_of<Formula>(x);
}

}  // namespace

Var acos(const Var& x) { return function_of<formulas::Acos>(x); }
Var acosh(const Var& x) { return function_of<formulas::Acosh>(x); }
Var asin(const Var& x) { return function_of<formulas::Asin>(x); }
Var asinh(const Var& x) { return function_of<formulas::Asinh>(x); }
Var atan(const Var& x) { return function_of<formulas::Atan>(x); }
Var atanh(const Var& x) { return function_of<formulas::Atanh>(x); }
Var cosh(const Var& x) { return function_of<formulas::Cosh>(x); }
Var digamma(const Var& x) { return function_of<formulas::Digamma>(x); }
Var erfc(const Var& x) { return function_of<formulas::Erfc>(x); }
Var expm1(const Var& x) { return function_of<formulas::Expm1>(x); }
Var lgamma(const Var& x) { return function_of<formulas::LGamma>(x); }
Var log10(const Var& x) { return function_of<formulas::Log10>(x); }
Var log1p(const Var& x) { return function_of<formulas::Log1p>(x); }
Var log2(const Var& x) { return function_of<formulas::Log2>(x); }
Var rsqrt(const Var& x) { return function_of<formulas::Rsqrt>(x); }
Var sinh(const Var& x) { return function_of<formulas::Sinh>(x); }
Var tan(const Var& x) { return function_of<formulas::Tan>(x); }

Var ceil(const Var& x) { return unless_integers<formulas::Ceil>(x); }
Var floor(const Var& x) { return unless_integers<formulas::Floor>(x); }
Var round(const Var& x) { return unless_integers<formulas::Round>(x); }
Var trunc(const Var& x) { return unless_integers<formulas::Trunc>(x); }

Var sign(const Var& x) {
  return holds_integers(x) ? clamp(x, -1, 1) : function_of<formulas::Sign>(x);
}

Var square(const Operand& x) { return mul(x, x); }

Var polygamma(int order, const Var& x) {
  constexpr int highest = 170;  // whose factorial is the last to fit a double
  if (order < 0 || order > highest) {
    Check("polygamma").fail<ValueError>("the order must be from 0 to {}, not {}", highest, order);
  }
  return order == 0 ? digamma(x) : function_of(x, formulas::Polygamma{order});
}

Var nan_to_num(const Var& x, const NanToNumOptions& options) {
  Check("nan_to_num").defined("x", x.value());
  if (!is_real(x.dtype())) return x;
  const double largest = x.dtype() == DType::f32 ? std::numeric_limits<float>::max()
                                                 : std::numeric_limits<double>::max();
  return function_of(x, formulas::NanToNum{options.nan, options.posinf.value_or(largest),
                                           options.neginf.value_or(-largest)});
}

Var huber_of_errors(const Var& error, double delta) {
  return function_of(error, formulas::Huber{delta});
}

}  // namespace autodiff
