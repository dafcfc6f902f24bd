// What keeps a model quick from batch to batch, checked by counting and not by timing.

#include <thread>

#include "autodiff/autodiff.hpp"
#include "cpu/repeated_rows.hpp"
#include "layers/row_cache.hpp"
#include "support/errors.hpp"
#include "support/one_thread.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

Model embed_and_mix() {
  return chain(HashEmbed({.rows = 50, .out = 32}), Maxout({.out = 32}), LayerNorm());
}

/// What a model gives when it remembers nothing.
Tensor recorded(const Model& model, const Tensor& ids) {
  Tape tape(Mode::evaluate);
  return model(tape.input(ids)).value();
}

}  // namespace

TEST_CASE("a steady training step takes no tensor from the system allocator") {
  const OneThread one_thread;
  const Model encoder =
      GENERATE(residual(chain(Seq2Col({1}), Maxout({.out = 32}), LayerNorm(), Dropout(0.1))),
               Model(LSTM({.hidden = 16, .depth = 2, .bidirectional = true})),
               chain(PositionEncoding(), TransformerBlock({.heads = 2, .dropout = 0.1})));
  const Model model = chain(embed_and_mix(), encoder, Linear({.out = 5}));
  model.initialize();
  Adam adam(model.parameters(), {.decay = 0.01, .clip = 1, .average = true});
  Rng rng;
  const auto allocations_in_an_epoch = [&] {
    const std::size_t before = memory_stats().system_allocations;
    Draw draw;
    for (const Layout& layout : {Layout{90, 3, 70}, Layout{5, 31}, Layout{120, 100, 1, 80}}) {
      Tape tape(Mode::train, rng.split());
      const Var scores = model(tape.input(Ragged(draw.indices({layout.rows()}, 99), layout)));
      tape.backward(cross_entropy(scores, draw.indices({layout.rows()}, 5)));
      adam.step();
    }
    return memory_stats().system_allocations - before;
  };
  release_cached_memory();
  CHECK(allocations_in_an_epoch() > 0);
  for (int epoch = 0; epoch < 2; ++epoch) allocations_in_an_epoch();
  CHECK(allocations_in_an_epoch() == 0);
}

TEST_CASE("a row cache computes each id once, until its parameter changes or it is full") {
  const Index width = GENERATE(Index{3}, RowCache::max_bytes / 4 / 5);  // room for all, or for four
  const Parameter table(Draw()({9, width}).to(DType::f32));
  RowCache cache({table});
  const auto computed = [&](const Tensor& ids) {
    Values asked;
    const Tensor rows = cache.apply(ids, [&](const Tensor& missing) {
      asked = values(missing);
      return Ops::take(table.value(), missing);
    });
    const bool right = same_bits(rows, Ops::take(table.value(), ids));
    CHECK(right);
    return asked;
  };
  CHECK(computed(tensor({4, 1})) == Values{4, 1});
  CHECK(computed(tensor({1, 7, 4})) == Values{7});
  CHECK(computed(tensor({7, 4})).empty());
  CHECK(computed(tensor({0, 2, 3, 5, 6, 8})).size() == 6);
  CHECK(computed(tensor({4})).empty() == (width == 3));
  table.assign(ones_like(table.value()));
  CHECK(computed(tensor({4})) == Values{4});
  CHECK(computed(tensor({4}).to(DType::i64)) == Values{4});
}

TEST_CASE("inference remembers words between batches, and follows every change of the weights") {
  const Model model = embed_and_mix();
  model.initialize();
  Draw draw;
  const auto agrees = [&] {
    const Tensor ids = draw.indices({40}, 30);
    return same_bits(model.predict(ids), recorded(model, ids));
  };
  CHECK(agrees());
  CHECK(agrees());

  const Tensor known = draw.indices({9}, 30);
  static_cast<void>(model.predict(known));
  Profile profile;
  Tape tape(Mode::infer, {.profile = &profile});
  model(tape.input(known));
  REQUIRE(profile.rows().size() == 1);
  CHECK(profile.rows()[0].op == "take");

  Adam adam(model.parameters(), {.rate = 0.1, .average = true});
  for (const Parameter& parameter : model.parameters()) {
    parameter.add_grad(draw(parameter.value().shape()).to(DType::f32));
    adam.step();
    CHECK(agrees());
  }
  model.parameters()[0].add_grad(ones_like(model.parameters()[0].value()));
  adam.step();
  {
    const auto averaged = adam.use_averages();
    CHECK(agrees());
  }
  CHECK(agrees());

  Tensor table = model.parameters()[0].value();
  auto writer = table.write<float>();
  for (const float value : {1.0F, -2.0F}) {
    for (Index i = 0; i < table.size(); i += 3) writer[i] = value;
    CHECK(agrees());
  }
}

TEST_CASE("threads that predict share the remembered words") {
  const Model model = embed_and_mix();
  model.initialize();
  std::array<int, 3> wrong{};
  std::vector<std::jthread> workers;
  workers.reserve(wrong.size());
  for (std::size_t i = 0; i < wrong.size(); ++i) {
    workers.emplace_back([&, i] {
      Draw draw(i);
      for (int batch = 0; batch < 30; ++batch) {
        const Tensor ids = draw.indices({20}, 300);
        wrong[i] += same_bits(model.predict(ids), recorded(model, ids)) ? 0 : 1;
      }
    });
  }
  workers.clear();
  CHECK(wrong == std::array<int, 3>{});
}

TEST_CASE("the results of a user's layer are not remembered") {
  struct Scaled final : Layer {
    explicit Scaled(const double* source) : factor(source) {}
    [[nodiscard]] std::string kind() const override { return "Linear"; }  // whatever its name
    [[nodiscard]] bool is_rowwise() const override { return true; }
    [[nodiscard]] Var forward(const Var& x) const override { return x * *factor; }
    const double* factor;
  };
  double factor = 1;
  const Model model = chain(embed_and_mix(), Scaled(&factor));
  model.initialize();
  CHECK(values(model.predict(tensor({1}))) != Values(32, 0));
  factor = 0;
  CHECK(values(model.predict(tensor({1}))) == Values(32, 0));
}

TEST_CASE("repeated rows are equal in every bit, to their ends") {
  const RepeatedRows repeats(tensor({{0.0, 1.0, 2.0},
                                     {0.0, 1.0, 3.0},
                                     {nan, 1.0, 2.0},
                                     {-0.0, 1.0, 2.0},
                                     {0.0, 1.0, 3.0},
                                     {nan, 1.0, 2.0}}));
  CHECK(repeats.examples() == std::vector{1, 2});
  std::vector<Index> sets(6);
  for (Index row = 0; row < 6; ++row) sets[row] = repeats.set_of(row);
  CHECK(sets == std::vector<Index>{-1, 0, 1, -1, 0, 1});
}

}  // namespace autodiff::test
