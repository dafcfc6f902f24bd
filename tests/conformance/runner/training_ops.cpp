// Losses, batching, dropout masks and the optimizers.

#include <algorithm>

#include "autodiff/io/batching.hpp"
#include "autodiff/ops/ops.hpp"
#include "autodiff/optim/optimizer.hpp"
#include "ops.hpp"

namespace autodiff::conformance {

Reduction reduction(Run& r) {
  const std::string name = r.text("reduction");
  if (name == "mean") return Reduction::mean;
  if (name == "sum") return Reduction::sum;
  if (name == "none") return Reduction::none;
  throw BadCase("unknown reduction '" + name + "'");
}

namespace {

void run_cross_entropy(Run& r) {
  const CrossEntropyOptions options{.label_smoothing = r.number("label_smoothing"),
                                    .ignore_index = r.integer("ignore_index"),
                                    .reduction = reduction(r)};
  r.out(cross_entropy(r.in("logits"), r.in("labels"), options));
}

void run_bce_with_logits(Run& r) {
  r.out(bce_with_logits(r.in("logits"), r.tensor("targets"), {.reduction = reduction(r)}));
}

void run_mse(Run& r) { r.out(mse(r.in("X"), r.tensor("targets"), {.reduction = reduction(r)})); }

Schedule batch_size(Run& r) {
  r.integer("buffer");  // how far Thinc works ahead, which changes no batch
  return r.is_list("size") ? schedule::listed(r.numbers("size")) : Schedule(r.number("size"));
}

void run_minibatch(Run& r) {
  std::vector<Var> batches;
  for (const Tensor& batch : minibatch(batch_size(r), r.tensor("A"))) batches.emplace_back(batch);
  r.out_list("A", batches);
}

void run_multibatch(Run& r) {
  std::vector<Var> firsts;
  std::vector<Var> seconds;
  for (const auto& [a, b] : multibatch(batch_size(r), r.tensor("A"), r.tensor("B"))) {
    firsts.emplace_back(a);
    seconds.emplace_back(b);
  }
  r.out_list("A", firsts);
  r.out_list("B", seconds);
}

void run_dropout_mask(Run& r) {
  const Shape shape(r.integers("shape"));
  r.out(Ops::dropout_mask(shape, r.number("drop"), /*key=*/0, r.dtype(), r.device()));
}

void run_adam(Run& r) {
  Tensor weights = r.tensor("weights");
  Tensor m = r.tensor("mom1");
  Tensor v = r.tensor("mom2");
  const AdamUpdateOptions options{.rate = r.number("learn_rate"),
                                  .beta1 = r.number("beta1"),
                                  .beta2 = r.number("beta2"),
                                  .epsilon = r.number("eps"),
                                  .mod_rate = r.number("mod_rate")};
  Ops::adam(weights, r.tensor("gradient"), m, v, options);
  r.out("weights", weights);
  r.out("mom1", m);
  r.out("mom2", v);
}

void run_update_averages(Run& r) {
  Tensor average = r.tensor("ema");
  Ops::update_averages(average, r.tensor("weights"), r.integer("t"), r.number("max_decay"));
  r.out(average);
}

void run_clip_gradient(Run& r) {
  Tensor gradient = r.tensor("X");
  Ops::clip_gradient(gradient, r.number("threshold"));
  r.out(gradient);
}

Optimizer make_optimizer(Run& r, const Parameter& weights) {
  OptimizerOptions options{
      .rate = r.number("learn_rate"),
      .decay = r.number("L2"),
      .decay_mode = r.flag("L2_is_weight_decay") ? DecayMode::decoupled : DecayMode::l2,
      .clip = r.number("grad_clip"),
      .average = r.flag("use_averages")};
  const std::string kind = r.text("kind");
  if (kind == "sgd") return SGD({weights}, options);

  options.beta1 = r.number("beta1");
  options.beta2 = r.number("beta2");
  options.epsilon = r.number("eps");
  if (kind == "adam") return Adam({weights}, options);
  if (kind == "radam") return RAdam({weights}, options);
  throw BadCase("unknown optimizer '" + kind + "'");
}

/// The cases hold Thinc's raw average, which starts at zero. `Optimizer::average` divides that by
/// 1 - (the product of the decays so far), which this gives.
double raw_average_factor(Index steps) {
  double product = 1;
  for (Index t = 1; t <= steps; ++t) {
    product *= std::min(0.9999, static_cast<double>(1 + t) / static_cast<double>(10 + t));
  }
  return 1 - product;
}

void run_optimizer(Run& r) {
  const Parameter weights(r.tensor("W"));
  const Tensor gradients = r.tensor("grads");
  const Shape shape = weights.value().shape();
  if (gradients.rank() == 0 || gradients.size() != gradients.shape(0) * shape.size()) {
    throw BadCase("'grads' is not a list of gradients of 'W'");
  }

  Optimizer optimizer = make_optimizer(r, weights);
  std::vector<Var> values;
  std::vector<Var> averages;
  for (Index step = 0; step < gradients.shape(0); ++step) {
    weights.add_grad(gradients.rows(step, step + 1).reshape(shape));
    optimizer.step();
    values.emplace_back(weights.value().clone());
    averages.emplace_back(optimizer.average(weights) * raw_average_factor(step + 1));
  }
  r.out("W", stack(values));
  if (r.flag("use_averages")) r.out("averages", stack(averages));
}

}  // namespace

Implementations training_ops() {
  return {
      {"softmax_cross_entropy", run_cross_entropy},
      {"bce_with_logits", run_bce_with_logits},
      {"mse", run_mse},
      {"logloss", [](Run& r) { r.out(logloss(r.tensor("y_true"), r.in("y_pred"))); }},
      {"minibatch", run_minibatch},
      {"multibatch", run_multibatch},
      {"dropout_mask", run_dropout_mask},
      {"adam", run_adam},
      {"update_averages", run_update_averages},
      {"clip_gradient", run_clip_gradient},
      {"optimizer", run_optimizer},
  };
}

}  // namespace autodiff::conformance
