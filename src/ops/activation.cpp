#include "autodiff/ops/activation.hpp"

#include <cmath>
#include <functional>

#include "autodiff/core/create.hpp"
#include "autodiff/ops/math.hpp"
#include "autodiff/tape/op.hpp"
#include "core/access.hpp"
#include "kernels/activation.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/gelu_slopes.hpp"
#include "ops/activation_call.hpp"
#include "ops/check.hpp"
#include "ops/integer_math.hpp"
#include "tape/lean_gradients.hpp"

namespace autodiff {
namespace {

/// For two tensors of one size. Working in place is fine, but not on a shifted view.
void check_overlap(const Check& check, const Tensor& destination, const Tensor& operand) {
  const auto* a = address_of(destination);
  const auto* b = address_of(operand);
  const std::less<> before;
  if (a != b && before(a, b + byte_size(operand)) && before(b, a + byte_size(operand))) {
    check.fail<ValueError>("the destination overlaps part of an operand");
  }
}

Tensor activate(const ActivationCall& activation, const Tensor& x, Into y) {
  const Check check(activation.name);
  check.real("x", x);
  Tensor result;
  y = check.prepare("y", y ? y : overwrite(result), x);
  check_overlap(check, *y.tensor, x);
  kernels<ActivationKernels>(x.device()).activate(activation.formula, x, y);
  if (!result.defined()) result = *y.tensor;
  return result;
}

void backprop_activation(const ActivationCall& activation, const Tensor& dy, const Tensor& saved,
                         Into dx) {
  const Check check(activation.backprop_name);
  check.real(activation.slope_from_output ? "y" : "x", saved);
  check.like("dy", dy, saved);
  dx = check.prepare("dx", dx, saved);
  if (!dx) return;
  check_overlap(check, *dx.tensor, dy);
  check_overlap(check, *dx.tensor, saved);
  kernels<ActivationKernels>(dy.device()).backprop(activation.formula, dy, saved, dx);
}

struct ActivationOp {
  static constexpr auto rule = Rule::elementwise;
  std::string_view name;
  ActivationCall activation;
  Saved saved;

  Tensor forward(Forward& call, const Tensor& x) {
    call.keep_layout();
    Tensor y = activate(activation, x, {});
    saved = call.save(activation.slope_from_output ? y : x);
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    kernels<ActivationKernels>(dy.device())
        .backprop(activation.formula, dy, *saved, grad_in_place_of(dy, call, 0));
  }

  [[nodiscard]] Var partial(const RuleCall& call, std::size_t /*input*/, const Var& d) const {
    return times_slope(activation, d, activation.slope_from_output ? call.output() : call.input());
  }
};

/// An activation's backprop as an op, so that every mode has the same slopes, in one pass.
struct TimesSlopeOp {
  static constexpr auto rule = Rule::elementwise;
  std::string_view name;
  ActivationCall activation;

  Tensor forward(Forward& call, const Tensor& d, const Tensor& saved) const {
    call.keep_layout(1);
    Tensor result;
    backprop_activation(activation, d, saved, overwrite(result));
    return result;
  }

  [[nodiscard]] Var partial(const RuleCall& call, std::size_t input, const Var& d) const {
    if (input == 0) return times_slope(activation, d, call.input(1));
    return times_curvature(activation, d, call.input(0), call.input(1));
  }
};

Var activate(const ActivationCall& activation, const Var& x) {
  return taking_compact_dy(apply(ActivationOp{activation.name, activation}, x));
}

struct HostGeluOp {
  static constexpr auto name = formulas::Gelu::name;
  static constexpr auto rule = Rule::elementwise;
  Saved saved_slopes;

  Tensor forward(Forward& call, const Tensor& x) {
    call.keep_layout();
    if (!call.recording()) return activate(formulas::Gelu{}, x, {});
    Check(name).real("x", x);
    Tensor y = empty_like(x);
    Tensor slopes = empty_like(x);
    GeluSlopeKernels::host().gelu(x, y, slopes);
    saved_slopes = call.save(slopes);
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    ArithmeticKernels::host().combine(Arithmetic::mul, dy, *saved_slopes,
                                      grad_in_place_of(dy, call, 0));
  }

  [[nodiscard]] static Var partial(const RuleCall& call, std::size_t /*input*/, const Var& d) {
    return times_slope(formulas::Gelu{}, d, call.input());
  }
};

double finite_option(std::string_view op, std::string_view what, double value) {
  if (!std::isfinite(value)) Check(op).fail<ValueError>("{} must be finite, not {}", what, value);
  return value;
}

void check_bounds(std::string_view op, double low, double high) {
  if (!(low <= high)) Check(op).fail<ValueError>("the bounds [{}, {}] hold no number", low, high);
}

formulas::Clamp clamp_formula(double low, double high) {
  check_bounds("clamp", low, high);
  return {low, high};
}

formulas::ClippedLinear clipped_formula(const ClippedLinearOptions& options) {
  constexpr auto op = formulas::ClippedLinear::name;
  check_bounds(op, options.min_val, options.max_val);
  return {finite_option(op, "the slope", options.slope),
          finite_option(op, "the offset", options.offset), options.min_val, options.max_val};
}

formulas::Mish mish_formula(double threshold) {
  if (std::isnan(threshold)) Check("mish").fail<ValueError>("the threshold is NaN");
  return {threshold};
}

// A formula under another function's name.
#define AUTODIFF_RENAMED(function, ...) \
  ActivationCall(__VA_ARGS__).renamed(#function, "backprop_" #function)

ActivationCall relu_k_formula(double n) {
  check_bounds("relu_k", 0, n);
  return AUTODIFF_RENAMED(relu_k, formulas::ClippedLinear{1, 0, 0, n});
}

}  // namespace

ActivationCall power(double exponent) {
  constexpr double max_factors = 8;
  if (finite_option("pow", "the exponent", exponent) == 2) return formulas::Monomial<2>{};
  if (exponent == 3) return formulas::Monomial<3>{};
  if (exponent == 4) return formulas::Monomial<4>{};
  const bool of_root = std::floor(exponent) != exponent;
  const double factors = of_root ? 2 * exponent : exponent;
  if (std::abs(factors) > max_factors || std::floor(factors) != factors) {
    return formulas::Pow{exponent};
  }
  return formulas::SmallPow{exponent, static_cast<int>(factors), of_root};
}

Var times_slope(const ActivationCall& activation, const Var& d, const Var& saved) {
  return apply(TimesSlopeOp{activation.backprop_name, activation}, d, saved);
}

// Defines the two kernels of an activation that has no options. `saved` is x or y.
#define AUTODIFF_KERNELS(function, saved, ...)                                                    \
  Tensor ActivationOps::function(const Tensor& x, Into y) { return activate(__VA_ARGS__, x, y); } \
  void ActivationOps::backprop_##function(const Tensor& dy, const Tensor& saved, Into dx) {       \
    backprop_activation(__VA_ARGS__, dy, saved, dx);                                              \
  }

// The same, and its op.
#define AUTODIFF_ACTIVATION(function, saved, ...) \
  AUTODIFF_KERNELS(function, saved, __VA_ARGS__)  \
  Var function(const Var& x) { return activate(__VA_ARGS__, x); }

AUTODIFF_ACTIVATION(cos, x, formulas::Cos{})
AUTODIFF_ACTIVATION(dish, x, formulas::Dish{})
AUTODIFF_ACTIVATION(dsigmoid, x, formulas::DSigmoid{})
AUTODIFF_ACTIVATION(dtanh, x, formulas::DTanh{})
AUTODIFF_ACTIVATION(erf, x, formulas::Erf{})
AUTODIFF_ACTIVATION(exp, y, formulas::Exp{})
AUTODIFF_ACTIVATION(gelu_approx, x, formulas::GeluApprox{})
AUTODIFF_ACTIVATION(hard_sigmoid, x,
                    AUTODIFF_RENAMED(hard_sigmoid, formulas::ClippedLinear{0.2, 0.5, 0, 1}))
AUTODIFF_ACTIVATION(hard_swish, x, formulas::HardGate{2.5})
AUTODIFF_ACTIVATION(hard_swish_mobilenet, x,
                    AUTODIFF_RENAMED(hard_swish_mobilenet, formulas::HardGate{3}))
AUTODIFF_ACTIVATION(hard_tanh, x, AUTODIFF_RENAMED(hard_tanh, formulas::ClippedLinear{1, 0, -1, 1}))
AUTODIFF_ACTIVATION(log, x, formulas::Log{})
AUTODIFF_ACTIVATION(relu, y, formulas::Relu{})
AUTODIFF_ACTIVATION(sechsq, x, formulas::SechSq{})
AUTODIFF_ACTIVATION(sin, x, formulas::Sin{})
AUTODIFF_ACTIVATION(softplus, x, formulas::Softplus{})
AUTODIFF_ACTIVATION(sqrt, y, formulas::Sqrt{})
AUTODIFF_ACTIVATION(swish, x, formulas::Swish{})

AUTODIFF_KERNELS(abs, x, formulas::Abs{})
Var abs(const Var& x) {
  return holds_integers(x) ? abs_of_integers(x) : activate(formulas::Abs{}, x);
}

AUTODIFF_KERNELS(gelu, x, formulas::Gelu{})
Var gelu(const Var& x) {
  // A trace can fuse the formula, but not this kernel.
  const bool is_on_host = x.defined() && x.device().is_cpu() && Observer::current() == nullptr;
  return is_on_host ? taking_compact_dy(apply(HostGeluOp{}, x)) : activate(formulas::Gelu{}, x);
}

AUTODIFF_KERNELS(sigmoid, y, formulas::Sigmoid{})
Var sigmoid(const Var& x) { return activate(formulas::SigmoidKeepingInput{}, x); }

AUTODIFF_KERNELS(tanh, y, formulas::Tanh{})
Var tanh(const Var& x) { return activate(formulas::TanhKeepingInput{}, x); }

Var log_sigmoid(const Var& x) { return activate(formulas::LogSigmoid{}, x); }

Var elu(const Var& x, double alpha) {
  return activate(formulas::Elu{finite_option("elu", "alpha", alpha)}, x);
}

Var leaky_relu(const Var& x, double negative_slope) {
  if (finite_option("leaky_relu", "the slope", negative_slope) == 0)
    return relu(x);  // not -inf * 0
  return activate(formulas::LeakyRelu{negative_slope}, x);
}

Var clamp(const Var& x, double low, double high) {
  const formulas::Clamp formula = clamp_formula(low, high);
  return holds_integers(x) ? clamp_integers(x, low, high) : activate(formula, x);
}
Tensor ActivationOps::clamp(const Tensor& x, double low, double high, Into y) {
  return activate(clamp_formula(low, high), x, y);
}
void ActivationOps::backprop_clamp(const Tensor& dy, const Tensor& x, double low, double high,
                                   Into dx) {
  backprop_activation(clamp_formula(low, high), dy, x, dx);
}

Var clipped_linear(const Var& x, const ClippedLinearOptions& options) {
  return activate(clipped_formula(options), x);
}
Tensor ActivationOps::clipped_linear(const Tensor& x, const ClippedLinearOptions& options, Into y) {
  return activate(clipped_formula(options), x, y);
}
void ActivationOps::backprop_clipped_linear(const Tensor& dy, const Tensor& x,
                                            const ClippedLinearOptions& options, Into dx) {
  backprop_activation(clipped_formula(options), dy, x, dx);
}

Var mish(const Var& x, double threshold) { return activate(mish_formula(threshold), x); }
Tensor ActivationOps::mish(const Tensor& x, double threshold, Into y) {
  return activate(mish_formula(threshold), x, y);
}
void ActivationOps::backprop_mish(const Tensor& dy, const Tensor& x, double threshold, Into dx) {
  backprop_activation(mish_formula(threshold), dy, x, dx);
}

Var pow(const Var& x, double exponent) {
  const ActivationCall formula = power(exponent);
  return holds_integers(x) ? pow(Operand(x), Operand(exponent)) : activate(formula, x);
}
Tensor ActivationOps::pow(const Tensor& x, double exponent, Into y) {
  return activate(power(exponent), x, y);
}
void ActivationOps::backprop_pow(const Tensor& dy, const Tensor& x, double exponent, Into dx) {
  backprop_activation(power(exponent), dy, x, dx);
}

Var relu_k(const Var& x, double n) { return activate(relu_k_formula(n), x); }
Tensor ActivationOps::relu_k(const Tensor& x, double n, Into y) {
  return activate(relu_k_formula(n), x, y);
}
void ActivationOps::backprop_relu_k(const Tensor& dy, const Tensor& x, double n, Into dx) {
  backprop_activation(relu_k_formula(n), dy, x, dx);
}

}  // namespace autodiff
