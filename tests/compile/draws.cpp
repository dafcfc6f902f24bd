// Random numbers in compiled functions are those of the plain ones.

#include <thread>

#include "autodiff/autodiff.hpp"
#include "support/catch.hpp"
#include "support/compiled.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using Sampler = std::function<Var(const Var&, Rng&)>;

/// Runs a chain from each, and says whether the compiled one was replayed.
bool check_like_plain(const Sampler& step) {
  Rng own(1), plain(1);
  const auto compiled = compile([&](const Var& x) { return step(x, own); });
  Tensor x = tensor({0.2, 0.5, 0.9});
  for (int call = 0; call < 6; ++call) {
    if (call == 4) own = plain = Rng(7);
    const Tensor expected = step(x, plain).value();
    x = compiled(x);
    CHECK(distance(x, expected) < 1e-14);
    CHECK(own.state() == plain.state());
  }
  return is_replayed(compiled);
}

}  // namespace

TEST_CASE("each kind of draw from a captured stream is replayed") {
  constexpr DType f64 = DType::f64;
  const std::vector<Sampler> steps{
      [](const Var& x, Rng& rng) { return x * normal({3}, rng, f64) + normal({3}, rng, f64); },
      [](const Var& x, Rng& rng) { return where(uniform({}, rng, f64) < x, x / 2, x + 0.1); },
      [](const Var& x, Rng& rng) { return x + randint({3}, rng, -2, 5); },
      [](const Var& x, Rng& rng) { return permutation(x, rng); },
      [](const Var& x, Rng& rng) { return x + bernoulli({3}, rng, 0.5, f64); },
      [](const Var& x, Rng& rng) { return bernoulli(sigmoid(x), rng) - x; },
      [](const Var& x, Rng& rng) {
        return x + categorical(x * 2, rng, {.logits = true, .samples = 3});
      },
      [](const Var& x, Rng& rng) {
        return x + categorical(ones({3, 4}), rng);
      },
      [](const Var& x, Rng& rng) {
        normal({5}, rng);  // unused, but it moves the stream
        return grad([&](const Var& y) { return sum(sin(y + normal({3}, rng, f64))); })(x);
      },
  };
  for (std::size_t i = 0; i < steps.size(); ++i) {
    CAPTURE(i);
    CHECK(check_like_plain(steps[i]));
  }
}

TEST_CASE("a function whose draws cannot be replayed runs as it is") {
  const auto noise = [](Rng& rng) { return normal({3}, rng, DType::f64); };
  const std::vector<Sampler> steps{
      [](const Var& x, Rng& rng) { return x + rng.uniform(); },
      [](const Var& x, Rng& rng) { return x + sum(x[uniform({3}, rng) < 0.5]); },
      [&](const Var& x, Rng& rng) {
        Rng copy = rng;
        return x + noise(copy) * noise(rng);
      },
      [&](const Var& x, Rng& rng) {
        Rng part = rng.split();
        return x + noise(part);
      },
      [&](const Var& x, Rng& rng) { return x + noise(rng = Rng(3)); },
      [&](const Var& x, Rng& rng) {
        const Var y = x + noise(rng);
        rng = rng.fork(1);
        return y;
      },
  };
  for (std::size_t i = 0; i < steps.size(); ++i) {
    CAPTURE(i);
    CHECK_FALSE(check_like_plain(steps[i]));
  }
}

TEST_CASE("a draw from the tape's stream follows each call's tape, and has the right gradient") {
  const auto loss = [](const Var& x) {
    return sum(square(x * normal({3}, x.tape().rng(), DType::f64) - 1));
  };
  const auto compiled = compile(loss);
  for (int seed = 0; seed < 10; ++seed) {
    const auto gradient = [&](const auto& function) {
      Tape tape(Mode::train, Rng(seed));
      const Var x = tape.variable(tensor({0.2, 0.5, 0.9}));
      tape.backward(function(x));
      return tape.grad(x) + tape.rng().uniform();
    };
    CHECK(distance(gradient(compiled), gradient(loss)) < 1e-14);
  }
  CHECK(is_replayed(compiled));
}

TEST_CASE("a stream that is gone, or is another thread's, is not drawn from") {
  const auto stream = []() -> std::unique_ptr<Rng>& {
    thread_local std::unique_ptr<Rng> rng;
    return rng;
  };
  const auto compiled = compile([&](const Var& x) { return x + normal({3}, *stream()); });
  const auto follows = [&](std::uint64_t seed) {
    stream() = std::make_unique<Rng>(seed);
    Rng plain(seed);
    return same_bits(compiled(zeros({3})), normal({3}, plain)) &&
           same_bits(compiled(zeros({3})), normal({3}, plain));
  };
  CHECK(follows(1));
  CHECK(follows(2));
  bool on_thread = false;
  std::thread([&] { on_thread = follows(3); }).join();
  CHECK(on_thread);
}

TEST_CASE("a replayed draw still refuses bad probabilities") {
  Rng rng(0);
  const auto compiled = compile([&](const Var& x) { return Var(bernoulli(x * 2, rng)); });
  CHECK(compiled(scalar(0.5)).item() == 1);
  CHECK_FAILS(compiled(scalar(0.75)), ValueError, "bernoulli: a probability");
}

TEST_CASE("draws before an error stay drawn") {
  const auto function = [](const Var& x) {
    return cholesky(x + uniform({1, 1}, x.tape().rng(), DType::f64));
  };
  const auto state_after = [](const auto& run) {
    Tape tape(Mode::infer, Rng(0));
    run(tape.input(tensor({{1.0}})));
    CHECK_THROWS_AS(run(tape.input(tensor({{-2.0}}))), SingularError);
    return tape.rng().state();
  };
  CHECK(state_after(compile(function)) == state_after(function));
}

}  // namespace autodiff::test
