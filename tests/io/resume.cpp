// A restored run is the run that was saved: whatever shares its tensors, and however its loop
// ended.

#include "autodiff/autodiff.hpp"
#include "io/scratch.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

/// Writes down the items that it steps on.
struct Run {
  explicit Run(const std::string& path) : checkpoint(path) {
    checkpoint.track("batches", batches);
    checkpoint.track("sgd", sgd);
    checkpoint.track("epoch", epoch);
    checkpoint.track("seen", seen);
    checkpoint.restore();
  }

  void step(const Tensor& batch) {
    weight.add_grad(weight.value());
    sgd.step();
    seen += std::to_string(batch.item<int>());
  }

  void finish(Index passes = 2) {
    while (batches.pass() < passes) {
      for (const Tensor& batch : batches) step(batch);
      seen += ".";
    }
  }

  Parameter weight{ones({})};
  SGD sgd{{weight}};
  Rng rng{0};
  Batches<Tensor> batches = minibatch(1, arange(0, 5), {.shuffle = &rng});
  Index epoch = 0;
  std::string seen;
  Checkpoint checkpoint;
};

}  // namespace

TEST_CASE("restore assigns to a tensor variable, and leaves its copies alone") {
  const Scratch scratch;
  const Parameter weight(ones({2}));
  std::vector<float> memory{4, 4};
  Tensor h = full({2}, 2), c = full({2}, 3), lent = Tensor::borrow(memory.data(), {2}, DType::f32);
  Checkpoint checkpoint(scratch / "run");
  checkpoint.track("weight", weight);
  checkpoint.track("h", h);
  checkpoint.track("c", c);
  checkpoint.track("lent", lent);
  checkpoint.save();

  weight.assign(zeros({2}));
  h = c = weight.value();
  memory[0] = 0;
  checkpoint.restore();
  CHECK(values(weight.value()) == Values{1, 1});
  CHECK(values(h) == Values{2, 2});
  CHECK(values(c) == Values{3, 3});
  CHECK(memory == std::vector<float>{4, 4});
}

TEST_CASE("a parameter takes what was stored for a tensor variable") {
  const Scratch scratch;
  Tensor stored = full({2}, 5);
  const Parameter weight(zeros({2}));
  Checkpoint before(scratch / "run"), after(scratch / "run");
  before.track("w", stored);
  after.track("w", weight);
  before.save();
  after.restore();
  CHECK(values(weight.value()) == Values{5, 5});
}

TEST_CASE("an interrupted run takes each batch once, wherever it stopped and saved") {
  enum class Stop { save_before_step, break_before_step, break_after_step, exception };
  const Stop how = GENERATE(Stop::save_before_step, Stop::break_before_step, Stop::break_after_step,
                            Stop::exception);
  const Index steps = GENERATE(0, 1, 3, 4);
  CAPTURE(how, steps);
  const Scratch scratch;
  Run unbroken(scratch / "unbroken"), stopped(scratch / "run");
  unbroken.finish();

  try {
    for (const Tensor& batch : stopped.batches) {
      const bool stop = stopped.sgd.steps() == steps;
      if (stop && how == Stop::exception) throw DeviceError("a rank is gone");
      if (stop && how == Stop::save_before_step) stopped.checkpoint.save();
      if (stop && how != Stop::break_after_step) break;
      stopped.step(batch);
      if (stop) break;
    }
  } catch (const DeviceError&) {
    ++stopped.epoch;  // which must not end the pass
  }
  if (how != Stop::save_before_step) stopped.checkpoint.save();

  Run resumed(scratch / "run");
  resumed.finish();
  CHECK(resumed.seen == unbroken.seen);
  stopped.finish();
  CHECK(stopped.seen == unbroken.seen);
}

TEST_CASE("epochs that end with a break are passes, in a restored run too") {
  const int most = GENERATE(2, 5);
  const auto train = [&](const std::string& path, Index epochs) {
    Run run(path);
    for (; run.epoch < epochs; run.checkpoint.save()) {
      CHECK(run.batches.pass() == run.epoch);
      int taken = 0;
      for (const Tensor& batch : run.batches) {
        run.step(batch);
        if (++taken == most) break;
      }
      ++run.epoch;
    }
    return run.seen;
  };
  const Scratch scratch;
  Run whole(scratch / "whole");
  whole.finish(3);
  const std::string expected =
      whole.seen.substr(0, most) + whole.seen.substr(6, most) + whole.seen.substr(12, most);
  CHECK(train(scratch / "unbroken", 3) == expected);
  train(scratch / "run", 1);
  CHECK(train(scratch / "run", 3) == expected);
}

TEST_CASE("a batch that an iterator has reached but not handed out is not done") {
  const Scratch scratch;
  Run unbroken(scratch / "unbroken"), stopped(scratch / "run");
  unbroken.finish();
  auto next = stopped.batches.begin();
  const Tensor first = *next;
  ++next;
  stopped.step(first);
  stopped.checkpoint.save();
  Run resumed(scratch / "run");
  resumed.finish();
  CHECK(resumed.seen == unbroken.seen);
}

TEST_CASE("a batch that always fails is passed over after its second try") {
  const Scratch scratch;
  Run run(scratch / "run");
  int tries = 0;
  while (run.batches.pass() == 0 && tries < 9) {
    try {
      for (const Tensor& batch : run.batches) {
        if (batch.item() == 2) throw ValueError("bad data");
        run.step(batch);
      }
    } catch (const ValueError&) {
      ++tries;
    }
  }
  CHECK(tries == 2);
  CHECK(run.sgd.steps() == 4);
}

TEST_CASE("averages follow weights that come from a file") {
  const Scratch scratch;
  const Parameter weight(full({2}, 7), "weight");
  Checkpoint checkpoint(scratch / "run");
  checkpoint.track("weight", weight);
  checkpoint.save();
  save({weight}, scratch / "weights");
  SGD sgd({weight}, {.rate = 1, .average = true});
  for (const float gradient : {1.0F, -1.0F}) {  // the second element comes back to 7
    weight.add_grad(tensor({1.0F, gradient}));
    sgd.step();
  }
  if (GENERATE(false, true)) {
    load({weight}, scratch / "weights");
  } else {
    checkpoint.restore();
  }
  CHECK(values(sgd.average(weight)) == Values{7, 7});
  weight.add_grad(ones({2}));
  sgd.step();
  CHECK(values(sgd.average(weight)) == Values{6, 6});
}

}  // namespace autodiff::test
