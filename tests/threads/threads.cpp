// What threads may share. `./dev tsan` runs these under ThreadSanitizer.

#include <future>
#include <latch>
#include <thread>

#include "autodiff/autodiff.hpp"
#include "core/parallel.hpp"
#include "core/thread_pool.hpp"
#include "io/scratch.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

constexpr int thread_count = 4;

/// Starts the threads together, and returns what `body(number)` gives on each.
template <class Body>
auto on_threads(const Body& body) {
  std::latch start(thread_count);
  std::vector<std::future<decltype(body(0))>> futures(thread_count);
  for (int i = 0; i < thread_count; ++i) {
    futures[i] = std::async(std::launch::async, [&, i] {
      start.arrive_and_wait();
      return body(i);
    });
  }
  std::vector<decltype(body(0))> results(thread_count);
  for (int i = 0; i < thread_count; ++i) results[i] = futures[i].get();
  return results;
}

Model make(const std::string& kind, Index width) {
  const Model encoder =
      kind == "cnn"           ? Model(residual(chain(
                                    Seq2Col(), Maxout({.out = width, .normalize = true, .dropout = 0.1}))))
      : kind == "transformer" ? Model(chain(PositionEncoding(), TransformerBlock({.heads = 2})))
      : kind == "lstm"        ? Model(LSTM({.hidden = width / 2, .bidirectional = true}))
                              : Model(GRU({.hidden = width / 2}));
  Model model = chain(HashEmbed({.rows = 300, .out = width}), Mish(), encoder, Linear({.out = 5}));
  model.initialize();
  return model;
}

Ragged words(const Layout& layout, std::uint64_t seed = 0) {
  return {Draw(seed).indices({layout.rows(), 1}, 1000), layout};
}

Tensor run_backward(const Model& model, const Ragged& batch, Mode mode, Gradients* gradients) {
  Tape tape(mode, Rng(1));
  const Var scores = model(tape.input(batch));
  if (mode != Mode::infer) {
    tape.backward(cross_entropy(scores, Draw().indices({scores.shape(0)}, 5)), {.into = gradients});
  }
  return scores.value();
}

const std::vector<std::string> kinds{"cnn", "lstm", "gru", "transformer"};

}  // namespace

// The threads come first, so that they race for every cache that is filled on first use.
TEST_CASE("threads share a compiled function from its first call on") {
  const Model model = make("cnn", 16);
  const Ragged words(Draw(1).indices({12}, 1000).to(DType::u64), {5, 7});
  const auto plain = [&](const Var& x, const Var& scale) { return sum(tanh(model(x) * scale)); };
  const auto compiled = compile(plain);
  const auto gradient = [&](const auto& function, int number) {
    Tape tape(Mode::train, Rng(number));
    Gradients gradients;
    tape.backward(function(tape.input(words), tape.input(full({}, number))), {.into = &gradients});
    return gradients.grad(model.parameters().front());
  };
  const std::vector<Tensor> found = on_threads([&](int number) {
    for (int call = 0; call < 5; ++call) gradient(compiled, number);
    return gradient(compiled, number);
  });
  for (int number = 0; number < thread_count; ++number) {
    CHECK(same_bits(found[number], gradient(compiled, number)));
    CHECK(distance(found[number], gradient(plain, number)) < 1e-5);
  }
}

TEST_CASE("threads share one model and one batch, each in its own mode") {
  const Model model = make(GENERATE(from_range(kinds)), 16);
  const Ragged batch = words({7, 0, 12, 3});
  const auto results = on_threads([&](int thread) {
    Gradients own;
    run_backward(model, batch, thread % 2 == 0 ? Mode::infer : Mode::evaluate, &own);
    const bool has_gradient = values(own.grad(model.parameters().back())) != Values(5, 0);
    return std::pair(model.predict(batch).data(), has_gradient);
  });
  for (int thread = 0; thread < thread_count; ++thread) {
    CHECK(same_bits(results[thread].first, model.predict(batch).data()));
    CHECK(results[thread].second == (thread % 2 == 1));
  }
}

TEST_CASE("threads that predict other words, some old and some new, get a lone thread's scores") {
  const Model shared = make("cnn", 8), alone = make("cnn", 8);
  const auto scores_of = [](const Model& model, int thread) {
    std::vector<Values> scores(6);
    for (int i = 0; i < 6; ++i)
      scores[i] = values(model.predict(words({9}, thread + i / 2)).data());
    return scores;
  };
  const auto results = on_threads([&](int thread) { return scores_of(shared, thread); });
  for (int thread = 0; thread < thread_count; ++thread)
    CHECK(results[thread] == scores_of(alone, thread));
}

TEST_CASE("threads that train one model through gradient sets match one thread") {
  const Model shared = make("cnn", 8), alone = make("cnn", 8);
  Adam shared_adam(shared.parameters()), alone_adam(alone.parameters());
  const auto gradients_of = [](const Model& model, int part) {
    Gradients own;
    run_backward(model, words({3, 1 + part}), Mode::train, &own);
    return own;
  };
  for (int step = 0; step < 3; ++step) {
    for (Gradients& set : on_threads([&](int part) { return gradients_of(shared, part); }))
      set.flush();
    for (int part = 0; part < thread_count; ++part) gradients_of(alone, part).flush();
    shared_adam.step();
    alone_adam.step();
  }
  for (const auto& [name, parameter] : alone.named_parameters()) {
    CHECK(same_bits(shared.parameter(name).value(), parameter.value()));
  }
}

TEST_CASE("kernels that use several threads give the bits of one") {
  const RuntimeGuard guard;
  const std::string kind = GENERATE(from_range(kinds));
  const auto scores_after_a_step = [&](int threads) {
    set_threads(threads);
    const Model model = make(kind, 32);
    const Ragged batch = words(Layout(std::vector<Index>(36, 10)));
    Adam adam(model.parameters(), {.clip = 1, .average = true});
    run_backward(model, batch, Mode::train, nullptr);
    adam.step();
    return model.predict(batch[0]);
  };
  CHECK(same_bits(scores_after_a_step(3), scores_after_a_step(1)));
}

TEST_CASE("callers compete for the workers, and an exception reaches only its own") {
  const RuntimeGuard guard;
  set_threads(2);
  const Tensor x = Draw()({4 * element_grain});
  const auto sums = on_threads([&](int thread) {
    try {
      run_tasks(4, [&](Index task) {
        if (task == 3 && thread == 0) throw ValueError("mine");
      });
    } catch (const ValueError&) {
      return 0.0;
    }
    return sum(relu(x)).item();
  });
  const double expected = sum(relu(x)).item();
  CHECK(sums == Values{0, expected, expected, expected});
}

TEST_CASE("threads that save to one path and load from it see only whole files") {
  const Scratch scratch;
  const Model model = make("cnn", 8);
  const auto loaded = on_threads([&](int) {
    Model copy = make("cnn", 8);
    for (int round = 0; round < 5; ++round) {
      save(model, scratch / "model");
      load(copy, scratch / "model");
    }
    return copy;
  });
  CHECK(same_bits(loaded[0].parameters()[0].value(), model.parameters()[0].value()));
  CHECK(scratch.file_count() == 1);
}

// Under ThreadSanitizer, the loops of the other tests bypass the thread pool.
TEST_CASE("the thread pool hands over what its tasks read, write and throw") {
  constexpr Index count = 8;
  const std::thread::id caller = std::this_thread::get_id();
  std::vector<int> turns(count);
  std::vector<std::thread::id> runners(count);
  for (int loop = 1, helped = 0; helped < 40; ++loop) {
    REQUIRE(loop < 20'000);
    // The long pauses outlast the patience of the members, and of the caller who waits for them.
    const std::chrono::microseconds pause{loop % 8 == 0 ? 2000 : 20};
    const auto task = [&](Index i) {
      std::this_thread::sleep_for(pause);
      ++turns[i];
      runners[i] = std::this_thread::get_id();
    };
    run_on_thread_pool(2 + loop % 3, count, task);
    REQUIRE(std::ranges::count(turns, loop) == count);
    if (std::ranges::count(runners, caller) < count) ++helped;
    const auto failing = [&](Index) {
      std::this_thread::sleep_for(pause);
      throw ValueError("from a task");
    };
    REQUIRE_THROWS_AS(run_on_thread_pool(3, count, failing), ValueError);
    std::this_thread::sleep_for(pause);
  }
}

// `./dev tsan` requires that this is reported, which shows that the sanitizer sees into our loops.
TEST_CASE("two tasks that write one element race", "[.race]") {
  const RuntimeGuard guard;
  set_threads(2);
  Tensor total = zeros({1});
  const auto writer = total.write<float>();
  run_tasks(2, [&](Index) { writer[0] += 1; });
}

}  // namespace autodiff::test
