#include "kernels/cross_entropy.hpp"

#include "autodiff/ops/loss.hpp"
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

struct CrossEntropyOp {
  static constexpr std::string_view name = "cross_entropy";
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
};

}  // namespace

Var cross_entropy(const Var& logits, const Var& labels, const CrossEntropyOptions& options) {
  return apply(CrossEntropyOp{options}, logits, labels);
}

}  // namespace autodiff
