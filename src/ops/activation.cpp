#include "autodiff/ops/activation.hpp"

#include <cmath>
#include <functional>

#include "autodiff/core/create.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/tape/op.hpp"
#include "core/access.hpp"
#include "kernels/activation.hpp"
#include "kernels/gelu_slopes.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

#include "kernels/formulas/activations-inl.hpp"

template <class Formula>
concept SlopeFromOutput = Formula::slope_from_output;

void check_bounds(const Check& check, double low, double high) {
  if (!(low <= high)) check.fail<ValueError>("the bounds [{}, {}] hold no number", low, high);
}

void check_finite(const Check& check, std::string_view what, double value) {
  if (!std::isfinite(value)) check.fail<ValueError>("{} must be finite, not {}", what, value);
}

template <class Formula>
void check_attributes(const Check& check, const Formula& formula) {
  if constexpr (std::is_base_of_v<ClippedLinear, Formula>) {
    check_finite(check, "the slope", formula.gain);
    check_finite(check, "the offset", formula.offset);
    check_bounds(check, formula.low, formula.high);
  } else if constexpr (std::is_same_v<Formula, Clamp>) {
    check_bounds(check, formula.low, formula.high);
  } else if constexpr (std::is_same_v<Formula, Pow>) {
    check_finite(check, "the exponent", formula.exponent);
  } else if constexpr (std::is_same_v<Formula, Mish>) {
    if (std::isnan(formula.threshold)) check.fail<ValueError>("the threshold is NaN");
  }
}

/// For two tensors of one size. Working in place is fine, but not on a shifted view.
void check_overlap(const Check& check, const Tensor& destination, const Tensor& operand) {
  const auto* a = input<std::byte>(destination);
  const auto* b = input<std::byte>(operand);
  const std::less<> before;
  if (a != b && before(a, b + byte_size(operand)) && before(b, a + byte_size(operand))) {
    check.fail<ValueError>("the destination overlaps part of an operand");
  }
}

Tensor run_forward(const Check& check, const FormulaCall& formula, const Tensor& x, Into y) {
  check.real("x", x);
  Tensor result;
  y = check.prepare("y", y ? y : overwrite(result), x);
  check_overlap(check, *y.tensor, x);
  kernels<ActivationKernels>(x.device()).activate(formula, x, y);
  if (!result.defined()) result = *y.tensor;
  return result;
}

void run_backprop(const Check& check, const FormulaCall& formula, const Tensor& dy,
                  std::string_view saved_name, const Tensor& saved, Into dx) {
  check.real(saved_name, saved);
  check.like("dy", dy, saved);
  dx = check.prepare("dx", dx, saved);
  if (!dx) return;
  check_overlap(check, *dx.tensor, dy);
  check_overlap(check, *dx.tensor, saved);
  kernels<ActivationKernels>(dy.device()).backprop(formula, dy, saved, dx);
}

template <class Formula>
Tensor activate(const Formula& formula, const Tensor& x, Into y) {
  const Check check(Formula::name);
  check_attributes(check, formula);
  return run_forward(check, {formula, Activations()}, x, y);
}

template <class Formula>
void backprop_activation(const Formula& formula, const Tensor& dy, const Tensor& saved, Into dx) {
  const Check check(backprop_name<Formula>);
  check_attributes(check, formula);
  run_backprop(check, {formula, Activations()}, dy, SlopeFromOutput<Formula> ? "y" : "x", saved,
               dx);
}

template <class Formula>
struct ActivationOp {
  static constexpr auto name = Formula::name;
  Formula formula;
  Saved saved;

  Tensor forward(Forward& call, const Tensor& x) {
    call.keep_layout();
    Tensor y = activate(formula, x, {});
    saved = call.save(SlopeFromOutput<Formula> ? y : x);
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    backprop_activation(formula, dy, *saved, call.grad(0));
  }
};

template <class Formula>
Var activate(const Formula& formula, const Var& x) {
  return apply(ActivationOp<Formula>{formula}, x);
}

struct HostGeluOp {
  static constexpr auto name = Gelu::name;
  Saved saved_slopes;

  Tensor forward(Forward& call, const Tensor& x) {
    call.keep_layout();
    if (!call.recording()) return activate(Gelu{}, x, {});
    Check(name).real("x", x);
    Tensor y = empty_like(x);
    Tensor slopes = empty_like(x);
    GeluSlopeKernels::host().gelu(x, y, slopes);
    saved_slopes = call.save(slopes);
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    ArithmeticOps::backprop_mul(dy, *saved_slopes, *saved_slopes, call.grad(0), {});
  }
};

Var activate(const Gelu& formula, const Var& x) {
  const bool is_on_host = x.defined() && x.device().is_cpu();
  return is_on_host ? apply(HostGeluOp{}, x) : apply(ActivationOp<Gelu>{formula}, x);
}

Var activate(const Sigmoid& /*formula*/, const Var& x) {
  return activate(SigmoidKeepingInput{}, x);
}
Var activate(const Tanh& /*formula*/, const Var& x) { return activate(TanhKeepingInput{}, x); }

ReluK relu_up_to(double n) { return {{1, 0, 0, n}}; }

ClippedLinear clipped(const ClippedLinearOptions& options) {
  return {options.slope, options.offset, options.min_val, options.max_val};
}

}  // namespace

// Defines the three public functions of an activation that has no options. `saved` is x or y.
#define AUTODIFF_ACTIVATION(function, saved, ...)                                                 \
  Var function(const Var& x) { return activate(__VA_ARGS__, x); }                                 \
  Tensor ActivationOps::function(const Tensor& x, Into y) { return activate(__VA_ARGS__, x, y); } \
  void ActivationOps::backprop_##function(const Tensor& dy, const Tensor& saved, Into dx) {       \
    backprop_activation(__VA_ARGS__, dy, saved, dx);                                              \
  }

AUTODIFF_ACTIVATION(abs, x, Abs{})
AUTODIFF_ACTIVATION(cos, x, Cos{})
AUTODIFF_ACTIVATION(dish, x, Dish{})
AUTODIFF_ACTIVATION(dsigmoid, x, DSigmoid{})
AUTODIFF_ACTIVATION(dtanh, x, DTanh{})
AUTODIFF_ACTIVATION(erf, x, Erf{})
AUTODIFF_ACTIVATION(exp, y, Exp{})
AUTODIFF_ACTIVATION(gelu, x, Gelu{})
AUTODIFF_ACTIVATION(gelu_approx, x, GeluApprox{})
AUTODIFF_ACTIVATION(hard_sigmoid, x, HardSigmoid{{0.2, 0.5, 0, 1}})
AUTODIFF_ACTIVATION(hard_swish, x, HardSwish{{2.5}})
AUTODIFF_ACTIVATION(hard_swish_mobilenet, x, HardSwishMobilenet{{3}})
AUTODIFF_ACTIVATION(hard_tanh, x, HardTanh{{1, 0, -1, 1}})
AUTODIFF_ACTIVATION(log, x, Log{})
AUTODIFF_ACTIVATION(relu, y, Relu{})
AUTODIFF_ACTIVATION(sechsq, x, SechSq{})
AUTODIFF_ACTIVATION(sigmoid, y, Sigmoid{})
AUTODIFF_ACTIVATION(sin, x, Sin{})
AUTODIFF_ACTIVATION(softplus, x, Softplus{})
AUTODIFF_ACTIVATION(sqrt, y, Sqrt{})
AUTODIFF_ACTIVATION(swish, x, Swish{})
AUTODIFF_ACTIVATION(tanh, y, Tanh{})

Var clamp(const Var& x, double low, double high) { return activate(Clamp{low, high}, x); }
Tensor ActivationOps::clamp(const Tensor& x, double low, double high, Into y) {
  return activate(Clamp{low, high}, x, y);
}
void ActivationOps::backprop_clamp(const Tensor& dy, const Tensor& x, double low, double high,
                                   Into dx) {
  backprop_activation(Clamp{low, high}, dy, x, dx);
}

Var clipped_linear(const Var& x, const ClippedLinearOptions& options) {
  return activate(clipped(options), x);
}
Tensor ActivationOps::clipped_linear(const Tensor& x, const ClippedLinearOptions& options, Into y) {
  return activate(clipped(options), x, y);
}
void ActivationOps::backprop_clipped_linear(const Tensor& dy, const Tensor& x,
                                            const ClippedLinearOptions& options, Into dx) {
  backprop_activation(clipped(options), dy, x, dx);
}

Var mish(const Var& x, double threshold) { return activate(Mish{threshold}, x); }
Tensor ActivationOps::mish(const Tensor& x, double threshold, Into y) {
  return activate(Mish{threshold}, x, y);
}
void ActivationOps::backprop_mish(const Tensor& dy, const Tensor& x, double threshold, Into dx) {
  backprop_activation(Mish{threshold}, dy, x, dx);
}

Var pow(const Var& x, double exponent) { return activate(Pow{exponent}, x); }
Tensor ActivationOps::pow(const Tensor& x, double exponent, Into y) {
  return activate(Pow{exponent}, x, y);
}
void ActivationOps::backprop_pow(const Tensor& dy, const Tensor& x, double exponent, Into dx) {
  backprop_activation(Pow{exponent}, dy, x, dx);
}

Var relu_k(const Var& x, double n) { return activate(relu_up_to(n), x); }
Tensor ActivationOps::relu_k(const Tensor& x, double n, Into y) {
  return activate(relu_up_to(n), x, y);
}
void ActivationOps::backprop_relu_k(const Tensor& dy, const Tensor& x, double n, Into dx) {
  backprop_activation(relu_up_to(n), dy, x, dx);
}

}  // namespace autodiff
