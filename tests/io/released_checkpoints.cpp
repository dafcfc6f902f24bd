// Runs go on from checkpoints that the first release wrote. See tests/released-files.md.

#include "autodiff/autodiff.hpp"
#include "io/small_run.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

const std::string folder = "tests/io/format-1/";

Tensor scores(const SmallRun& run) { return run.model.predict(tensor({{3}, {8}})); }

/// What SmallRun lacks: every schedule, the other modes, float64, a count, and parameters that are
/// frozen or in no model.
struct ScheduledRun {
  ScheduledRun()
      : adam({first, frozen}, {.rate = schedule::warmup_linear(0.1, 2, 10),
                               .beta1 = schedule::cyclic_triangular(0.8, 0.9, 3),
                               .beta2 = schedule::compounding(0.9, 0.99, 1.01),
                               .decay = schedule::cosine(0.1, 1, 10, 1e-5),
                               .decay_mode = DecayMode::l2,
                               .clip = schedule::constant_then(1, 2, schedule::decaying(2, 0.5)),
                               .clip_mode = ClipMode::global,
                               .noise = schedule::listed({0, 0.5, 0, 0, 0.25, 0}),
                               .seed = 7}),
        sgd({second}, {.rate = schedule::slanted_triangular(0.1, 10),
                       .momentum = Schedule([](Index) { return 0.5; }, "half"),
                       .decay = [](Index step) { return 0.01 * static_cast<double>(step); },
                       .clip = schedule::constant(3)}) {}

  Checkpoint checkpoint(const std::string& path) {
    Checkpoint result(path);
    result.track("adam", adam);
    result.track("sgd", sgd);
    result.track("count", count);
    result.track("undefined", undefined);
    return result;
  }

  void train_until(Index steps) {
    for (; count < steps; ++count) {
      first.add_grad(second.value());
      second.add_grad(first.value());
      adam.step();
      sgd.step();
    }
  }

  Parameter first{tensor({1.0, -2.0})}, second{tensor({0.5, 3.0})}, frozen{tensor({4.0})};
  Adam adam;
  SGD sgd;
  Index count = 0;
  Tensor undefined;
};

}  // namespace

TEST_CASE("a model and a checkpoint of format 1 are read for ever") {
  const ModelFile file(folder + "model.safetensors");
  CHECK(file.metadata() == Metadata{{"trained", "13 steps"}});
  const SmallRun loaded;
  load(loaded.model, file);
  CHECK(distance(scores(loaded), tensor({{0.166046, -0.144902}, {-0.027765, 0.106650}})) < 1e-5);

  SmallRun resumed({.lazy_rows = true, .seed = 99});
  REQUIRE(resumed.checkpoint(folder + "checkpoint.safetensors").restore());
  CHECK(resumed.optimizer.steps() == 6);
  resumed.train_until(13);
  const auto averaged = resumed.optimizer.use_averages();
  CHECK(distance(scores(resumed), scores(loaded)) < 1e-4);
}

TEST_CASE("SGD and RAdam go on from their checkpoints of format 1") {
  const auto [method, expected] = GENERATE(table<std::string, Values>({
      {"SGD", {0.009342, -0.126095, -0.069049, 0.174516}},
      {"RAdam", {-0.050368, 0.052657, -0.038983, 0.034305}},
  }));
  CAPTURE(method);
  SmallRun run({.method = method, .seed = 99});
  REQUIRE(run.checkpoint(folder + "checkpoint-" + method + ".safetensors").restore());
  CHECK(run.optimizer.steps() == 6);
  CHECK(run.log == "pass 1 ✓\n");
  run.train_until(13);
  const auto averaged = run.optimizer.use_averages();
  CHECK(distance(scores(run), tensor(expected, {2, 2})) < 1e-4);
}

TEST_CASE("every schedule and option goes on from a checkpoint of format 1") {
  ScheduledRun run;
  REQUIRE(run.checkpoint(folder + "checkpoint-schedules.safetensors").restore());
  CHECK(run.count == 3);
  CHECK(run.frozen.frozen());
  run.train_until(6);
  CHECK(distance(run.first.value(), tensor({0.841079451, -2.324713260})) < 1e-7);
  CHECK(distance(run.second.value(), tensor({-0.173879774, 4.419978604})) < 1e-7);
}

}  // namespace autodiff::test
