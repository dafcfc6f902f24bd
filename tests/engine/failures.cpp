// Failed allocations and users' exceptions: nothing leaks, and the model goes on as if untouched.

#include "autodiff/autodiff.hpp"
#include "engine/heap.hpp"
#include "io/scratch.hpp"
#include "support/effort.hpp"
#include "support/errors.hpp"
#include "support/one_thread.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using Failure = FailingHeap::Failure;

constexpr int stride = repeats(1, 13);

enum class Mishap { none, in_forward, in_backprop };

/// The identity, which holds a tensor and throws when told to.
struct Touchy {
  static constexpr std::string_view name = "touchy";
  Mishap mishap;
  Tensor held;

  Tensor forward(Forward& /*call*/, const Tensor& x) {
    held = x.clone();
    if (mishap == Mishap::in_forward) throw std::runtime_error("mine");
    return x.clone();
  }
  void backprop(Backward& call, const Tensor& dy) const {
    call.add_grad(0, dy);
    if (mishap == Mishap::in_backprop) throw std::runtime_error("mine");
  }
};

struct Run {
  static Model initialized(Model model) {
    model.initialize();
    return model;
  }

  void step() {
    Tape tape(Mode::train, Rng(1));
    tape.backward(cross_entropy(model(tape.input(words)), tags));
    adam.step();
  }

  /// After one more step, on which a damaged moment or a stale cache would tell.
  Values outcome() {
    adam.zero_grad();
    step();
    Values all = values(model.predict(words).data());
    for (const Parameter& each : model.parameters()) {
      for (const double value : values(adam.average(each))) all.push_back(value);
    }
    return all;
  }

  Mishap mishap = Mishap::none;
  Ragged words{tensor({{4}, {9}, {4}, {1}, {7}}), {3, 0, 2}};
  Tensor tags = tensor({0, 1, 2, -1, 1});
  Model model = initialized(chain(
      HashEmbed({.rows = 9, .out = 4}),
      residual(chain(Seq2Col(), Maxout({.out = 4, .normalize = true, .dropout = 0.1}))),
      [this](Var x) { return apply(Touchy{mishap}, x); },
      LSTM({.hidden = 2, .bidirectional = true}), SelfAttention(), Linear({.out = 3})));
  Adam adam{model.parameters(), {.rate = 0.1, .clip = 1, .average = true, .lazy_rows = true}};
};

/// Fails each allocation of `action` in turn. `prepare` comes first, with a sound heap.
void fail_every_allocation(const std::function<void(Run&)>& prepare,
                           const std::function<void(Run&)>& action) {
  const OneThread one_thread;
  const auto outcome = [&](bool with_action) {
    Run run;
    prepare(run);
    if (with_action) action(run);
    return run.outcome();
  };
  const Values untouched = outcome(false), finished = outcome(true);
  for (const Failure failure : {Failure::once, Failure::from_then_on}) {
    const auto goes_on_right = [&](std::int64_t first, bool& reached) {
      Run run;
      prepare(run);
      bool threw = false;
      try {
        const FailingHeap heap(first, failure);
        action(run);
        reached = FailingHeap::has_failed();  // some callers get by without the memory
      } catch (const std::bad_alloc&) {
        threw = true;
      }
      return run.outcome() == (threw ? untouched : finished);
    };
    std::int64_t first = 0;
    for (bool reached = true; reached; first += stride) {
      const std::int64_t before = live_allocations();
      const bool right = goes_on_right(first, reached);
      const std::int64_t leaked = live_allocations() - before;
      if (!right || leaked != 0)
        FAIL("allocation " << first << ": right " << right << ", leaked " << leaked);
    }
    CHECK(first > 10);
  }
}

}  // namespace

TEST_CASE("a step may run out of memory anywhere") {
  const bool is_first = GENERATE(true, false);
  fail_every_allocation(
      [&](Run& run) {
        if (!is_first) run.step();
      },
      &Run::step);
}

TEST_CASE("predicting with the averages may run out of memory anywhere") {
  fail_every_allocation(&Run::step, [](Run& run) {
    const auto averaged = run.adam.use_averages();
    static_cast<void>(run.model.predict(run.words));
  });
}

TEST_CASE("saving, loading and restoring may run out of memory anywhere") {
  const Scratch scratch;
  const auto checkpoint = [&](const Run& run) {
    Checkpoint result(scratch / "checkpoint");
    result.track("adam", run.adam);
    return result;
  };
  Run trained;
  trained.step();
  save(trained.model, scratch / "model");
  checkpoint(trained).save();
  const auto nothing = [](Run&) {};
  fail_every_allocation(nothing, [&](Run& run) { load(run.model, scratch / "model"); });
  fail_every_allocation(nothing, [&](Run& run) { checkpoint(run).restore(); });
  fail_every_allocation(nothing, [&](Run& run) { save(run.model, scratch / "model"); });
  CHECK(scratch.file_count() == 2);
}

TEST_CASE("an exception in a user's op leaks nothing, and leaves the model usable") {
  const OneThread one_thread;
  const Values untouched = Run().outcome();
  const Mishap mishap = GENERATE(Mishap::in_forward, Mishap::in_backprop);
  const auto goes_on_right = [&] {
    Run run;
    run.mishap = mishap;
    try {
      run.step();
    } catch (const std::runtime_error&) {
      run.mishap = Mishap::none;
      run.adam.step();  // finds no gradient, and so is no step
      return run.outcome() == untouched;
    }
    return false;
  };
  goes_on_right();  // the first time fills caches, which stay
  const std::int64_t before = live_allocations();
  const bool right = goes_on_right();
  const std::int64_t leaked = live_allocations() - before;
  CHECK(right);
  CHECK(leaked == 0);
}

}  // namespace autodiff::test
