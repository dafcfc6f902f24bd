#include "kernels/cross_entropy.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/loss.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/reduce.hpp"
#include "autodiff/ops/softmax.hpp"
#include "autodiff/tape/op.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

/// Returns the labels as int64.
Tensor check_operands(const Check& check, const Tensor& logits, const Tensor& labels,
                      const CrossEntropyOptions& options) {
  check.real("logits", logits, 2);
  Tensor wide = check.indices("labels", labels, logits);
  check.shape("labels", wide, {logits.shape(0)});
  if (options.class_weights.defined()) {
    check.like("class_weights", options.class_weights, logits, {logits.shape(1)});
  }
  check.probability("label_smoothing", options.label_smoothing);
  return wide;
}

Shape loss_shape(const Tensor& labels, Reduction reduction) {
  return reduction == Reduction::none ? labels.shape() : Shape{};
}

}  // namespace

CrossEntropyResult LossOps::cross_entropy(const Tensor& logits, const Tensor& labels,
                                          const CrossEntropyOptions& options) {
  const Tensor wide = check_operands(Check("cross_entropy"), logits, labels, options);
  CrossEntropyResult result{empty_like(logits, loss_shape(wide, options.reduction)),
                            empty_like(logits, {2, wide.size()})};
  kernels<CrossEntropyKernels>(logits.device())
      .cross_entropy(logits, wide, options, result.loss, result.normalizers);
  return result;
}

void LossOps::backprop_cross_entropy(const Tensor& dy, const Tensor& logits, const Tensor& labels,
                                     const Tensor& normalizers, const CrossEntropyOptions& options,
                                     Into dlogits) {
  const Check check("backprop_cross_entropy");
  const Tensor wide = check_operands(check, logits, labels, options);
  check.like("dy", dy, logits, loss_shape(wide, options.reduction));
  check.like("normalizers", normalizers, logits, {2, wide.size()});
  dlogits = check.prepare("dlogits", dlogits, logits);
  if (!dlogits) return;
  kernels<CrossEntropyKernels>(logits.device())
      .backprop_cross_entropy(dy, logits, wide, normalizers, options, dlogits);
}

namespace {

/// The derivative of the loss by the logits z, which is `values` in the rows that are `counted`.
struct LogitSlopes {
  /// With the target q, a row's slopes are sum(q) softmax(z) - q.
  LogitSlopes(const RuleCall& call, const CrossEntropyOptions& options, const Tensor& weights) {
    const Var z = call.input(0).with_layout({});
    const Index classes = z.shape(1);
    const Var labels = reshape(cast(call.input(1).with_layout({}), DType::i64), {z.shape(0), 1});
    counted = not_equal(labels, options.ignore_index);
    const Tensor numbers = arange(0, static_cast<double>(classes), 1, DType::i64).to(z.device());
    const Var weighted =
        weights.defined() ? cast(counted, z.dtype()) * weights : cast(counted, z.dtype());
    Var target = where(equal(labels, numbers), weighted, 0);
    const Var total = sum(target);
    if (const double s = options.label_smoothing; s > 0 && classes > 0) {
      target = (1 - s) * target + s / static_cast<double>(classes) * weighted;
    }
    if (options.reduction == Reduction::mean) {
      const Var is_nothing = equal(total, 0);
      target *= where(is_nothing, 0, 1 / where(is_nothing, 1, total));
    }
    values = sum(target, 1, {.keepdims = true}) * softmax(only_counted(z)) - target;
  }

  /// An ignored row may hold anything, and 0 times that need not be 0.
  [[nodiscard]] Var only_counted(const Var& x) const { return where(counted, x, 0); }

  Var counted;  // (N, 1)
  Var values;
};

struct CrossEntropyOp {
  static constexpr std::string_view name = "cross_entropy";
  static constexpr auto rule = Rule::by_hand;
  CrossEntropyOptions options;
  Saved saved_logits;
  Saved saved_labels;
  Saved saved_weights;
  Tensor normalizers;

  Tensor forward(Forward& call, const Tensor& logits, const Tensor& labels) {
    CrossEntropyResult result = LossOps::cross_entropy(logits, labels, options);
    saved_logits = call.save(logits);
    saved_labels = call.save(labels);
    saved_weights = call.save(options.class_weights);
    normalizers = std::move(result.normalizers);
    if (options.reduction == Reduction::none) {
      call.keep_layout(0);
      call.keep_layout(1);
    }
    return std::move(result.loss);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    CrossEntropyOptions unchanged = options;
    unchanged.class_weights = *saved_weights;
    LossOps::backprop_cross_entropy(dy, *saved_logits, *saved_labels, normalizers, unchanged,
                                    call.grad(0));
  }

  [[nodiscard]] Var tangent(const Tangents& call) const {
    const LogitSlopes slopes(call, options, *saved_weights);
    const Var terms = slopes.values * slopes.only_counted(call.tangent(0));
    return options.reduction == Reduction::none ? sum(terms, 1) : sum(terms);
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    const LogitSlopes slopes(call, options, *saved_weights);
    const Var arriving = dy.rank() == 0 ? dy : reshape(dy, {dy.shape(0), 1});
    call.add_grad(0, slopes.values * slopes.only_counted(arriving));
  }
};

}  // namespace

Var cross_entropy(const Var& logits, const Var& labels, const CrossEntropyOptions& options) {
  if (logits.defined() && labels.defined() && is_real(labels.dtype()) &&
      labels.shape() == logits.shape()) {
    return soft_cross_entropy(logits, labels, options);
  }
  return apply(CrossEntropyOp{options}, logits, labels);
}

}  // namespace autodiff
