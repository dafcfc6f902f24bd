#pragma once

#include "autodiff/autodiff.hpp"

namespace autodiff::test {

/// A tiny training run with every kind of state: dropout, shuffling, noise, averages, two groups, a
/// plateau and the best weights so far. The files in format-1/ are its, so it must not change.
struct SmallRun {
  struct Options {
    std::string method = "Adam";
    bool lazy_rows = false;
    std::uint64_t seed = 0;
    Index width = 4;
    Index batch_size = 3;
    DType dtype = DType::f32;
  };

  SmallRun() : SmallRun(Options()) {}
  explicit SmallRun(const Options& options)
      : model(make_model(options)),
        optimizer(make_optimizer(options)),
        rng(options.seed),
        batches(multibatch(options.batch_size, {.shuffle = &rng},
                           arange(0, 11, 1, DType::i64).reshape({11, 1}),
                           tensor({0, 1, 1, 0, 1, 0, 0, 0, 1, 1, 0}))) {}

  Checkpoint checkpoint(const std::string& path) {
    Checkpoint result(path, {.settings = {{"data", "11 ids"}}});
    result.track("model", model);
    result.track("optimizer", optimizer);
    result.track("rate", rate);
    result.track("rng", rng);
    result.track("batches", batches);
    result.track("loss", loss_sum);
    result.track("log", log);
    result.track("best", best_weights);
    return result;
  }

  void train_until(Index steps) {
    while (optimizer.steps() < steps) {
      for (const auto& [x, y] : batches) {
        Tape tape(Mode::train, rng.split());
        const Var loss = cross_entropy(model(tape.input(x)), y);
        tape.backward(loss);
        optimizer.step();
        loss_sum += loss.item();
        if (optimizer.steps() == steps) return;
      }
      rate.report(-static_cast<double>(batches.pass()));  // always worse, so that the rate falls
      best_weights = model.parameters().back().value().clone();
      log += "pass " + std::to_string(batches.pass()) + " ✓\n";
    }
  }

  schedule::Plateau rate = schedule::plateau(1, 0.5, schedule::decaying(0.1, 0.1));
  Model model;
  Optimizer optimizer;
  Rng rng;
  Batches<Tensor, Tensor> batches;
  double loss_sum = 0;
  std::string log;
  Tensor best_weights;

 private:
  static Model make_model(const Options& options) {
    Model result = chain(Embed({.rows = 12, .out = options.width}), Dropout({.rate = 0.25}),
                         Linear({.out = 2}));
    result.initialize({.dtype = options.dtype, .seed = options.seed});
    return result;
  }

  [[nodiscard]] Optimizer make_optimizer(const Options& options) const {
    OptimizerOptions group{.rate = rate,
                           .decay = 0.01,
                           .clip = 1,
                           .noise = 0.01,
                           .average = true,
                           .lazy_rows = options.lazy_rows};
    if (options.method == "SGD") group.momentum = 0.9;
    const auto all = model.parameters();
    Optimizer result = options.method == "SGD"    ? Optimizer(SGD(all, group))
                       : options.method == "Adam" ? Optimizer(Adam(all, group))
                                                  : Optimizer(RAdam(all, group));
    result.add_group({all.back()}, {.rate = 0.05});
    return result;
  }
};

}  // namespace autodiff::test
