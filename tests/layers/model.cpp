#include <set>
#include <thread>

#include "autodiff/autodiff.hpp"
#include "autodiff/testing/catch2.hpp"
#include "support/errors.hpp"
#include "support/one_thread.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using Names = std::vector<std::string>;

Names names(const Model& model) {
  Names all;
  for (const auto& named : model.named_parameters()) all.push_back(named.name);
  return all;
}

Model ready(const Model& model, const InitOptions& options = {}) {
  model.initialize(options);
  return model;
}

Model encoder(Index width = 6, Index window = 1, Index pieces = 3) {
  const auto block = [=] {
    return residual(chain(Seq2Col({window}), Maxout({.out = width, .pieces = pieces}), LayerNorm(),
                          Dropout(0.1)));
  };
  return chain(concatenate(HashEmbed({.rows = 11, .out = 3}),
                           HashEmbed({.rows = 7, .out = 4, .column = 1, .salt = 1})),
               Maxout({.out = width, .normalize = true, .dropout = 0.1}), repeat(2, block),
               Linear({.out = 3}));
}

Ragged words(const Layout& layout) { return {Draw().indices({layout.rows(), 2}, 3), layout}; }

struct Pass {
  Tensor y;
  std::vector<Tensor> gradients;
  std::set<std::string> ops;
};

Pass train_once(const Model& model, const Var& x) {
  Profile profile;
  Tape tape(Mode::train, Rng(3), {.profile = &profile});
  const Var y = model(tape.input(x));
  tape.backward(y, Draw()(y.shape()).to(y.dtype()));
  Pass pass{y.value()};
  for (const Parameter& parameter : model.parameters()) pass.gradients.push_back(parameter.grad());
  for (const auto& row : profile.rows()) pass.ops.insert(row.op);
  model.zero_grad();
  return pass;
}

void check_same(const Pass& a, const Pass& b) {
  CHECK(distance(a.y, b.y) < 1e-11);
  REQUIRE(a.gradients.size() == b.gradients.size());
  for (std::size_t i = 0; i < a.gradients.size(); ++i) {
    CHECK(distance(a.gradients[i], b.gradients[i]) < 1e-11);
  }
}

class Scale final : public Layer {
 public:
  Width setup(Setup& setup, Width input) override {
    factor_ = setup.parameter("factor", {setup.input_width(input)}, init::constant(2));
    return input;
  }
  [[nodiscard]] Var forward(const Var& x) const override { return x * x.tape().parameter(factor_); }

 private:
  Parameter factor_;
};

}  // namespace

TEST_CASE("widths are inferred, and parameters named by their path") {
  const Model model = ready(chain(Embed({.rows = 9, .out = 4}).named("words"), Seq2Col({2}),
                                  Maxout({.out = 5, .normalize = true}), residual(Linear())));
  CHECK(names(model) == Names{"words.weight", "2.weight", "2.bias", "2.norm.weight", "2.norm.bias",
                              "3.weight", "3.bias"});
  CHECK(model.parameter("2.weight").value().shape() == Shape{5, 3, 20});
  CHECK(model.output_width() == 5);
  model.parameter("words.weight").freeze();
  CHECK_THAT(summary(model), Catch::Matchers::ContainsSubstring("words.weight [9, 4] (frozen)") &&
                                 Catch::Matchers::EndsWith("391 weights, 36 of them frozen\n"));
}

TEST_CASE("a seed fixes the weights, in either type") {
  const auto weight = [](const InitOptions& options) {
    return ready(encoder(), options).parameter("1.weight").value().to(DType::f32);
  };
  CHECK(same_bits(weight({.seed = 7}), weight({.dtype = DType::f64, .seed = 7})));
  CHECK_FALSE(same_bits(weight({.seed = 7}), weight({.seed = 8})));
}

TEST_CASE("initializers have their variances") {
  const auto variance = [](const Initializer& initializer) {
    Rng rng;
    const Tensor x = initializer({40'000}, {.in = 10, .out = 30}, rng);
    return mean(x * x).item();
  };
  const std::vector<std::pair<Initializer, double>> expected{
      {init::lecun_normal(), 0.1}, {init::lecun_uniform(), 0.1},  {init::he_normal(), 0.2},
      {init::he_uniform(), 0.2},   {init::glorot_normal(), 0.05}, {init::glorot_uniform(), 0.05},
      {init::uniform(0, 3), 3},    {init::normal(1, 2), 5}};
  for (const auto& [initializer, wanted] : expected) {
    CHECK(variance(initializer) == Catch::Approx(wanted).epsilon(0.03));
  }
}

TEST_CASE("errors name the layer, and a failed initialize changes nothing") {
  const Model model = chain(Linear({.out = 4}), chain(noop(), Maxout()).named("encoder"));
  CHECK_FAILS(model.predict(ones({1, 2})), StateError, "not been initialized");
  CHECK_FAILS(model.initialize(), ShapeError, "0 (Linear): its input width is unknown");
  model.initialize({.input_width = 2});
  CHECK_FAILS(model.predict(ones({1, 3})), ShapeError,
              "0 (Linear): affine: x is [1, 3] but W [4, 2] needs 2 columns");
  CHECK_FAILS(model.initialize(), StateError, "already");
  CHECK_FAILS(model(ones({1, 2})), StateError, "on no tape");
  CHECK_FAILS(model.parameter("weight"), ValueError, "no parameter 'weight'");

  const Model first = Linear({.out = 4, .in = 2});
  CHECK_FAILS(chain(first, Linear({.in = 3})).initialize(), ShapeError, "1 (Linear): it was given");
  CHECK_FALSE(first.initialized());
  CHECK_FAILS(residual(first).initialize({.input_width = 2}), ShapeError, "widths 2 and 4");
  CHECK_FAILS(chain(first.named("a"), Linear().named("a")).initialize(), ValueError,
              "named 'a.weight'");
  CHECK_FAILS(Maxout({.pieces = 0}), ValueError, "Maxout: pieces must be at least 1");
  CHECK_FAILS(HashEmbed({.out = 3}), ValueError, "HashEmbed: rows must be at least 1");
}

TEST_CASE("one model in two places shares its parameters") {
  const Model shared = Linear();
  const Model model = ready(chain(
                                shared, [](Var x) { return tanh(x); }, shared),
                            {.input_width = 2});
  CHECK(names(model) == Names{"0.weight", "0.bias"});
  CHECK_THAT(check_gradients(model, Draw()({3, 2})), GradientsAgree());
  CHECK_FAILS(chain(Linear({.out = 3, .in = 1}), shared).initialize(), ShapeError, "it is shared");

  const Model larger = ready(chain(model.named("trained"), Scale()));
  CHECK(larger.parameter("trained.0.weight") == model.parameter("0.weight"));
  CHECK(distance(larger.predict(ones({1, 2})), 2 * model.predict(ones({1, 2}))) == 0);
}

TEST_CASE("fusion changes only the speed") {
  const auto [width, window, pieces] =
      GENERATE(table<Index, Index, Index>({{6, 1, 3}, {17, 2, 2}, {5, 0, 1}}));
  const Model fused = ready(encoder(width, window, pieces), {.dtype = DType::f64});
  const Model plain = ready(encoder(width, window, pieces), {.dtype = DType::f64, .fuse = false});
  const Ragged batch = words({5, 0, 1, 9});
  const Pass fast = train_once(fused, batch);
  const Pass slow = train_once(plain, batch);
  CHECK(names(fused) == names(plain));
  check_same(fast, slow);
  CHECK((fast.ops.contains("window_maxout") && !fast.ops.contains("seq2col")));
  CHECK((slow.ops.contains("seq2col") && !slow.ops.contains("window_maxout")));
  CHECK_THAT(check_gradients(fused, batch), GradientsAgree());
}

TEST_CASE("the row-wise start of a chain runs once per distinct id") {
  struct CountRows final : Layer {
    explicit CountRows(Index* counter) : rows(counter) {}
    [[nodiscard]] bool is_rowwise() const override { return true; }
    [[nodiscard]] Var forward(const Var& x) const override { return *rows = x.shape(0), x; }
    Index* rows;
  };
  Index rows = 0;
  const Model start = chain(Embed({.rows = 3, .out = 2}), CountRows(&rows));
  const bool automatic = GENERATE(true, false);
  const Model model = ready(automatic ? start : uniqued(start), {.fuse = automatic});
  const Ragged y = model.predict(Ragged(tensor({2, 0, 2, 2}), {1, 3}));
  CHECK(rows == 2);
  CHECK(y.layout() == Layout{1, 3});
  CHECK(same_bits(y.data(), Ops::gather_add(model.parameters()[0].value(), tensor({2, 0, 2, 2}))));
}

TEST_CASE("a sequence's scores do not depend on its batch, nor on empty neighbours") {
  const Model model = ready(encoder());
  const Ragged batch = words({30, 2, 40});
  CHECK(distance(model.predict(batch)[1], model.predict(batch[1])) < 1e-6);

  const Model precise = ready(encoder(), {.dtype = DType::f64});
  const Pass without = train_once(precise, words({2, 3}));
  for (const Layout& layout : {Layout{0, 2, 3}, Layout{2, 0, 3}, Layout{2, 3, 0}}) {
    check_same(train_once(precise, words(layout)), without);
  }
  CHECK(train_once(model, words(Layout(std::vector<Index>()))).y.shape() == Shape{0, 3});
}

TEST_CASE("threads share one model, each in its own mode") {
  const Model model = ready(encoder());
  const Ragged batch = words({7, 3});
  std::vector<Tensor> results(4);
  std::vector<std::thread> workers;
  workers.reserve(results.size());
  for (Tensor& result : results) {
    workers.emplace_back([&] {
      Tape tape(&result == results.data() ? Mode::infer : Mode::evaluate);
      const Var y = model(tape.input(batch));
      Gradients own;
      if (y.tracked()) tape.backward(sum(y), {.into = &own});
      result = y.value();
    });
  }
  for (std::thread& worker : workers) worker.join();
  for (const Tensor& result : results) CHECK(same_bits(result, model.predict(batch).data()));
}

TEST_CASE("recompute gives the same gradients from fewer saved values") {
  const OneThread one_thread;
  const Ragged batch = words({4, 3});
  const Model plain = ready(encoder(), {.dtype = DType::f64});
  check_same(train_once(ready(recompute(plain)), batch), train_once(plain, batch));

  const auto held_after_forward = [](const Model& model) {
    Tape tape(Mode::train, Rng());
    const Var y = ready(model)(tape.input(words({500, 500})));
    release_cached_memory();
    return memory_stats().reserved_bytes;
  };
  CHECK(held_after_forward(recompute(encoder(32))) + 500'000 < held_after_forward(encoder(32)));
}

TEST_CASE("recompute finds captured parameters, takes pairs, and keeps the finiteness check") {
  const Parameter scale(tensor({2.0, 3.0}));
  train_once(ready(recompute([=](Var x) { return x * x.tape().parameter(scale); })),
             tensor({1.0, 1.0}));
  CHECK(same_bits(scale.grad(), Draw()({2})));

  const Model pair = ready(recompute(CauchySimilarity()), {.input_width = 2});
  const std::vector<Var> inputs{Draw(1)({3, 2}), Draw(2)({3, 2})};
  const auto call = [&](Tape&, std::span<const Var> in) { return std::vector{pair(in[0], in[1])}; };
  CHECK_THAT(check_gradients(call, inputs, pair.parameters()), GradientsAgree());

  Tape tape(Mode::train, {.check_finite = true});
  const Model hidden_nan = ready(recompute([](Var x) { return where(x > 0, log(x), 0); }));
  CHECK_FAILS(hidden_nan(tape.variable(tensor({-1.0}))), NonFiniteError, "log: output 0");
}

TEST_CASE("recompute spends no table on the gradient of a few rows") {
  const Model model = ready(recompute(Embed({.rows = 100'000, .out = 16})));
  const Parameter table = model.parameters()[0];
  Gradients apart;
  const auto backward = [&](Gradients* into) {
    Tape tape;
    tape.backward(sum(model(tape.input(tensor({3, 5})))), {.into = into});
  };
  backward(nullptr);
  release_cached_memory();
  const std::size_t before = memory_stats().reserved_bytes;
  backward(nullptr);
  CHECK(memory_stats().reserved_bytes < before + 3'000'000);
  backward(&apart);
  CHECK(sum(table.grad()).item() == 2 * 2 * 16);
  CHECK(sum(apart.grad(table)).item() == 2 * 16);
}

TEST_CASE("integers that are not ids are not reduced to their distinct rows") {
  struct ToReal final : Layer {
    [[nodiscard]] bool is_rowwise() const override { return true; }
    [[nodiscard]] Var forward(const Var& x) const override { return cast(x, DType::f32); }
  };
  const Model model =
      ready(chain(ToReal(), Linear({.out = 1, .in = 3, .init = init::constant(1)})));
  CHECK(model.predict(tensor({1, 2, 1})).item() == 4);
}

TEST_CASE("branching combinators join as they say") {
  const auto twice = [](Var x) { return 2 * x; };
  const Ragged x(tensor({1.0, 2.0, 3.0}, {3, 1}), {2, 1});
  CHECK(values(ready(concatenate(noop(), twice)).predict(x).data()) == Values{1, 2, 2, 4, 3, 6});
  CHECK(values(ready(sum_of(noop(), twice, twice)).predict(x).data()) == Values{5, 10, 15});
  CHECK(values(ready(residual(twice)).predict(x).data()) == Values{3, 6, 9});
  CHECK(values(ready(bidirectional(Seq2Col(), Seq2Col())).predict(x).data()) ==
        Values{0, 1, 2, 2, 1, 0, 1, 2, 0, 0, 2, 1, 0, 3, 0, 0, 3, 0});
  CHECK_THAT(check_gradients(ready(bidirectional(GRU(), GRU()), {.input_width = 1}), x),
             GradientsAgree());
}

TEST_CASE("a siamese model encodes both inputs with one set of weights") {
  const Model model =
      ready(chain(siamese(Linear({.out = 3, .in = 2}), CauchySimilarity()), noop()));
  const auto pair = [&](Tape&, std::span<const Var> in) {
    return std::vector{model(in[0], in[1])};
  };
  Draw draw;
  const std::vector<Var> inputs{draw({4, 2}), draw({4, 2})};
  CHECK(names(model).front() == "0.encoder.weight");
  CHECK_THAT(check_gradients(pair, inputs, model.parameters()), GradientsAgree());
  CHECK_FAILS(model.predict(ones({1, 2})), StateError, "two inputs");
}

TEST_CASE("a function is held to the width that it promises") {
  const auto doubled = [](Var x) { return tile(x, 2); };
  const Tensor x = ones({1, 3});
  const auto before_linear = [](const Model& function, Index in = 0) {
    return ready(chain(function, Linear({.out = 1, .in = in})), {.input_width = 3});
  };
  CHECK(before_linear(Lambda(doubled, {.out = 6})).predict(x).shape() == Shape{1, 1});
  CHECK_FAILS(before_linear(doubled).predict(x), ShapeError,
              "0 (Lambda): the function gives width 6 instead of 3; if it should, pass it as "
              "Lambda(function, {.out = 6})");
  CHECK_FAILS(before_linear(doubled, 6), ShapeError, "pass it as a Lambda");
  CHECK_FAILS(Lambda(doubled, {.out = -1}), ValueError, "out must be at least 0");
  CHECK(ready([](Var v) { return sum(v, 1); }, {.input_width = 3}).predict(x).item() == 3);
}

TEST_CASE("a function of two Vars is a layer that takes two inputs") {
  const Model model = ready(siamese(MeanPooling(), [](Var u, Var v) { return u - v; }));
  const Ragged a(tensor({1.0, 3.0, 7.0}, {3, 1}), {2, 1});
  const Ragged b(tensor({1.0, 2.0, 4.0}, {3, 1}), {1, 2});
  CHECK(values(model.predict(a, b).data()) == Values{1, 4});
  CHECK(model.predict(a[1], b[0]).item() == 6);
  CHECK_FAILS(ready(cosine_similarity).predict(a), StateError, "two inputs, not one");

  const auto joined = [](Var u, Var v) { return concat({u, v}, 1); };
  CHECK(ready(Lambda(joined, {.out = 2})).predict(a, a).layout() == a.layout());
  CHECK_FAILS(ready(Lambda(joined, {.out = 3})).predict(a, a), ShapeError, "width 2 instead of 3");
}

TEST_CASE("a pooled prediction has an item for each sequence") {
  const Ragged y = ready(SumPooling()).predict({tensor({1.0, 2.0, 4.0}, {3, 1}), {2, 0, 1}});
  REQUIRE(y.size() == 3);
  CHECK(y[0].item() == 3);
  CHECK(y[2].item() == 4);
}

TEST_CASE("a bundle initializes and names its parts, and does not run") {
  const Linear first({.out = 2, .in = 2, .bias = false});
  const Linear second({.out = 2, .in = 2, .bias = false});
  const Model parts = bundle(first.named("first"), second);
  CHECK_FAILS(parts.initialize({.input_width = 2}), ShapeError, "give its parts .in");
  parts.initialize();
  CHECK(names(parts) == Names{"first.weight", "1.weight"});
  CHECK(parts.parameter("1.weight") == second.parameter("weight"));
  CHECK_FALSE(same_bits(first.predict(ones({1, 2})), second.predict(ones({1, 2}))));
  CHECK_FAILS(parts.predict(ones({1, 2})), StateError, "only holds its parts");
  CHECK_FAILS(bundle(Linear().named("head")).initialize(), ShapeError,
              "head (Linear): its input width is unknown");
}

TEST_CASE("an embedding over several columns sums their rows") {
  const Model model = Embed({.rows = 3, .out = 1, .column = 1, .columns = 2});
  model.initialize({.dtype = DType::f64});
  model.parameter("weight").assign(tensor({{1.0}, {10.0}, {100.0}}));
  const Tensor ids = tensor({{9, 0, 2, 9}, {9, 1, 1, 9}, {9, -1, 0, 9}});
  CHECK(values(model.predict(ids)) == Values{101, 20, 1});
  const auto embed = [&](Tape& tape, std::span<const Var>) {
    return std::vector{model(tape.input(ids))};
  };
  CHECK_THAT(check_gradients(embed, std::vector<Var>{}, model.parameters()), GradientsAgree());
  CHECK_THROWS_WITH(model.predict(tensor({{0, 0}})),
                    Catch::Matchers::ContainsSubstring("no column 2"));
}

TEST_CASE("embedding dropout drops whole columns, in training only") {
  const Model model =
      ready(Embed({.rows = 2, .out = 64, .column = 1, .dropout = 0.5, .init = init::constant(1)}));
  const Tensor ids = tensor({{9, 0}, {9, 1}});
  const Tensor y = train_once(model, ids).y;
  const Values first = values(y.rows(0, 1));
  CHECK(same_bits(y.rows(0, 1), y.rows(1, 2)));
  CHECK(std::set(first.begin(), first.end()) == std::set{0.0, 2.0});
  CHECK(same_bits(model.predict(ids), ones({2, 64})));
}

}  // namespace autodiff::test
