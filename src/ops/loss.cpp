// The losses that compare two real arrays. Cross-entropy has a file of its own.

#include "autodiff/ops/loss.hpp"

#include "autodiff/ops/activation.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/reduce.hpp"
#include "autodiff/tape/op.hpp"
#include "kernels/loss.hpp"
#include "ops/check.hpp"
#include "ops/combine.hpp"

namespace autodiff {
namespace {

#include "kernels/formulas/losses-inl.hpp"

struct CosineSimilarity {
  static constexpr std::string_view name = "cosine_similarity";
  static constexpr std::array<std::string_view, 2> operands{"a", "b"};
  static constexpr bool distance = false;
};

struct CosineDistance : CosineSimilarity {
  static constexpr std::string_view name = "cosine_distance";
  static constexpr bool distance = true;
};

template <class Loss>
concept ComparesRows = std::is_base_of_v<CosineSimilarity, Loss>;

template <class Loss>
Shape result_shape(const Check& check, const Tensor& a, const Tensor& b, Reduction reduction) {
  check.real(Loss::operands[0], a);
  if (ComparesRows<Loss>) check.rank(Loss::operands[0], a, 2);
  check.like(Loss::operands[1], b, a);
  if (reduction != Reduction::none) return {};
  return ComparesRows<Loss> ? Shape{a.shape(0)} : a.shape();
}

template <class Loss>
Tensor compare(const Tensor& a, const Tensor& b, Reduction reduction) {
  Tensor y = empty_like(a, result_shape<Loss>(Check(Loss::name), a, b, reduction));
  const auto& losses = kernels<LossKernels>(a.device());
  if constexpr (ComparesRows<Loss>) {
    losses.cosine(a, b, {Loss::distance, reduction}, y);
  } else {
    losses.element_loss({Loss(), ElementLosses()}, a, b, reduction, y);
  }
  return y;
}

template <class Loss>
void backprop_compare(const Tensor& dy, const Tensor& a, const Tensor& b, Reduction reduction,
                      Into da, Into db) {
  const Check check(backprop_name<Loss>);
  check.like("dy", dy, a, result_shape<Loss>(check, a, b, reduction));
  da = check.prepare("the first gradient", da, a);
  db = check.prepare("the second gradient", db, b);
  const auto& losses = kernels<LossKernels>(a.device());
  if constexpr (ComparesRows<Loss>) {
    losses.backprop_cosine(dy, a, b, {Loss::distance, reduction}, da, db);
  } else {
    losses.backprop_element_loss({Loss(), ElementLosses()}, dy, a, b, reduction, da, db);
  }
}

// The derivative of each element's or row's loss by an input, 0 or 1.

Var loss_slope(BceWithLogits, std::size_t input, const Var& x, const Var& t) {
  return input == 0 ? where(less(x, 0), sigmoid(x) - t, (1 - t) - sigmoid(-x)) : -x;
}

Var loss_slope(SquaredError, std::size_t input, const Var& x, const Var& t) {
  return 2 * (input == 0 ? x - t : t - x);
}

Var loss_slope(LogLoss, std::size_t input, const Var& y, const Var& p) {
  const Var yes = p + LogLoss::epsilon;
  const Var no = (1 - p) + LogLoss::epsilon;
  return input == 0 ? log(no) - log(yes) : (1 - y) / no - y / yes;
}

/// Rows as unit vectors. A row of zeros stays zeros, and has no derivatives.
struct UnitRows {
  explicit UnitRows(const Var& x) {
    // Any divisor cancels, so it may be a constant. This one keeps the squares in range.
    const Var largest = max(abs(detach(x)), 1, {.keepdims = true});
    const Var is_zero = equal(largest, 0);
    divisor = where(is_zero, 1, largest);
    const Var scaled = x / divisor;
    const Var squares = where(is_zero, 1, sum(scaled * scaled, 1, {.keepdims = true}));
    inverse_norm = where(is_zero, 0, 1 / sqrt(squares));
    values = scaled * inverse_norm;
  }

  Var divisor;
  Var inverse_norm;  // after the division
  Var values;
};

// d cos / da = (unit(b) - cos unit(a)) / |a|.
template <ComparesRows Loss>
Var loss_slope(Loss, std::size_t input, const Var& a, const Var& b) {
  if (a.shape(1) == 0) return a;
  const UnitRows own(input == 0 ? a : b);
  const UnitRows other(input == 0 ? b : a);
  const Var cosine = sum(own.values * other.values, 1, {.keepdims = true});
  const Var slope = (other.values - cosine * own.values) * own.inverse_norm / own.divisor;
  return Loss::distance ? -slope : slope;
}

template <class Loss>
struct LossOp {
  static constexpr auto name = Loss::name;
  static constexpr auto rule = Rule::by_hand;
  Reduction reduction;
  Saved saved_a;
  Saved saved_b;

  Tensor forward(Forward& call, const Tensor& a, const Tensor& b) {
    saved_a = call.save(a);
    saved_b = call.save(b);
    if (reduction == Reduction::none) {
      call.keep_layout(0);
      call.keep_layout(1);
    }
    return compare<Loss>(a, b, reduction);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    backprop_compare<Loss>(dy, *saved_a, *saved_b, reduction, call.grad(0), call.grad(1));
  }

  [[nodiscard]] Var tangent(const Tangents& call) const {
    Var each;
    for (const std::size_t input : {0, 1}) {
      if (!call.has(input)) continue;
      const Var term = slope(call, input) * call.tangent(input).with_layout({});
      each = plus(each, term);
    }
    if (ComparesRows<Loss>) each = sum(each, 1);
    return combined_losses(each, reduction);
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    const Shape& whole = call.input(0).shape();
    const Shape shape = ComparesRows<Loss> ? whole.with(1, 1) : whole;
    const Var arriving = reduction == Reduction::none
                             ? reshape(dy, shape)
                             : dy * reduction_scale(reduction, shape.size());
    for (const std::size_t input : {0, 1}) {
      if (call.wants(input)) call.add_grad(input, slope(call, input) * arriving);
    }
  }

  // The layouts of a reduced loss's operands need not agree.
  static Var slope(const RuleCall& call, std::size_t input) {
    return loss_slope(Loss(), input, call.input(0).with_layout({}), call.input(1).with_layout({}));
  }
};

}  // namespace

Var bce_with_logits(const Var& logits, const Var& targets, const LossOptions& options) {
  return apply(LossOp<BceWithLogits>{options.reduction}, logits, targets);
}
Tensor LossOps::bce_with_logits(const Tensor& logits, const Tensor& targets,
                                const LossOptions& options) {
  return compare<BceWithLogits>(logits, targets, options.reduction);
}
void LossOps::backprop_bce_with_logits(const Tensor& dy, const Tensor& logits,
                                       const Tensor& targets, const LossOptions& options,
                                       Into dlogits, Into dtargets) {
  backprop_compare<BceWithLogits>(dy, logits, targets, options.reduction, dlogits, dtargets);
}

Var mse(const Var& x, const Var& targets, const LossOptions& options) {
  return apply(LossOp<SquaredError>{options.reduction}, x, targets);
}
Tensor LossOps::mse(const Tensor& x, const Tensor& targets, const LossOptions& options) {
  return compare<SquaredError>(x, targets, options.reduction);
}
void LossOps::backprop_mse(const Tensor& dy, const Tensor& x, const Tensor& targets,
                           const LossOptions& options, Into dx, Into dtargets) {
  backprop_compare<SquaredError>(dy, x, targets, options.reduction, dx, dtargets);
}

Var logloss(const Var& y_true, const Var& y_pred) {
  return apply(LossOp<LogLoss>{Reduction::none}, y_true, y_pred);
}
Tensor LossOps::logloss(const Tensor& y_true, const Tensor& y_pred) {
  return compare<LogLoss>(y_true, y_pred, Reduction::none);
}
void LossOps::backprop_logloss(const Tensor& dy, const Tensor& y_true, const Tensor& y_pred,
                               Into dy_true, Into dy_pred) {
  backprop_compare<LogLoss>(dy, y_true, y_pred, Reduction::none, dy_true, dy_pred);
}

Var cosine_similarity(const Var& a, const Var& b) {
  return apply(LossOp<CosineSimilarity>{Reduction::none}, a, b);
}
Tensor LossOps::cosine_similarity(const Tensor& a, const Tensor& b) {
  return compare<CosineSimilarity>(a, b, Reduction::none);
}
void LossOps::backprop_cosine_similarity(const Tensor& dy, const Tensor& a, const Tensor& b,
                                         Into da, Into db) {
  backprop_compare<CosineSimilarity>(dy, a, b, Reduction::none, da, db);
}

Var cosine_distance(const Var& a, const Var& b, const LossOptions& options) {
  return apply(LossOp<CosineDistance>{options.reduction}, a, b);
}
Tensor LossOps::cosine_distance(const Tensor& a, const Tensor& b, const LossOptions& options) {
  return compare<CosineDistance>(a, b, options.reduction);
}
void LossOps::backprop_cosine_distance(const Tensor& dy, const Tensor& a, const Tensor& b,
                                       const LossOptions& options, Into da, Into db) {
  backprop_compare<CosineDistance>(dy, a, b, options.reduction, da, db);
}

}  // namespace autodiff
