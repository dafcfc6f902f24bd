// The losses that are made of other ops.

#include "autodiff/ops/loss.hpp"
#include "autodiff/ops/math.hpp"
#include "autodiff/ops/reduce.hpp"
#include "autodiff/ops/softmax.hpp"
#include "ops/check.hpp"
#include "ops/combine.hpp"
#include "ops/interval.hpp"
#include "ops/math_call.hpp"

namespace autodiff {
namespace {

void check_with_targets(const Check& check, std::string_view name, const Var& x,
                        const Var& targets) {
  check.real(name, x.value());
  check.like("targets", targets.value(), x.value());
}

Var errors_from_targets(const Check& check, const Var& x, const Var& targets) {
  check_with_targets(check, "x", x, targets);
  return x - targets;
}

void check_distributions(const Check& check, std::string_view name, const Var& x,
                         const Var& targets) {
  check_with_targets(check, name, x, targets);
  if (x.rank() == 0) check.fail<ShapeError>("{} is a scalar, but needs an axis of classes", name);
}

/// `logs`, but 0 where it is -infinity and its weight is 0, as their product is to be.
Var weighable(const Var& logs, const Var& weights) {
  const double impossible = -std::numeric_limits<double>::infinity();
  return where(logical_and(equal(weights, 0), equal(logs, impossible)), 0, logs);
}

}  // namespace

Var l1_loss(const Var& x, const Var& targets, const LossOptions& options) {
  return combined_losses(abs(errors_from_targets(Check("l1_loss"), x, targets)), options.reduction);
}

Var huber_loss(const Var& x, const Var& targets, const HuberOptions& options) {
  const Check check("huber_loss");
  require::positive(check, "delta", options.delta);
  return combined_losses(huber_of_errors(errors_from_targets(check, x, targets), options.delta),
                         options.reduction);
}

Var smooth_l1_loss(const Var& x, const Var& targets, const SmoothL1Options& options) {
  const Check check("smooth_l1_loss");
  require::non_negative(check, "beta", options.beta);
  const Var errors = errors_from_targets(check, x, targets);
  if (options.beta == 0) return combined_losses(abs(errors), options.reduction);
  return combined_losses(huber_of_errors(errors, options.beta), options.reduction) / options.beta;
}

Var kl_div(const Var& log_probabilities, const Var& targets, const KLDivOptions& options) {
  check_distributions(Check("kl_div"), "log_probabilities", log_probabilities, targets);
  const Var weights = options.log_target ? exp(targets) : targets;
  const Var log_weights =
      options.log_target ? weighable(targets, weights) : log(where(equal(targets, 0), 1, targets));
  const Var terms = weights * (log_weights - weighable(log_probabilities, weights));
  return combined_losses(sum(terms, -1), options.reduction);
}

Var soft_cross_entropy(const Var& logits, const Var& targets, const CrossEntropyOptions& options) {
  const Check check("soft_cross_entropy");
  check_distributions(check, "logits", logits, targets);
  check.probability("label_smoothing", options.label_smoothing);
  const Index classes = logits.shape(-1);
  Var weights = targets;
  if (const double share = options.label_smoothing; share > 0 && classes > 0) {
    weights = (1 - share) * weights + share / static_cast<double>(classes);
  }
  if (options.class_weights.defined()) {
    check.like("class_weights", options.class_weights, logits.value(), {classes});
    weights = weights * options.class_weights;
  }
  const Var terms = weights * weighable(log_softmax(logits), weights);
  return 0 - combined_losses(sum(terms, -1), options.reduction);
}

}  // namespace autodiff
