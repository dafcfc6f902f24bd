// The layers for pooling, attention, the CRF and similarity.

#include "autodiff/autodiff.hpp"
#include "autodiff/testing/catch2.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using Catch::Matchers::ContainsSubstring;

template <class AnyModel>
AnyModel ready(AnyModel model, Index width) {
  model.initialize({.dtype = DType::f64, .input_width = width});
  return model;
}

/// Moves every parameter away from the zeros and ones that hide mistakes.
void scramble(const Model& model) {
  Draw draw(1);
  for (const Parameter& parameter : model.parameters()) {
    parameter.assign(draw(parameter.value().shape(), 0.5));
  }
}

Ragged batch(const Layout& layout, Index width) { return {Draw()({layout.rows(), width}), layout}; }

Var linear_in(const Model& model, const std::string& path, const Var& x) {
  return affine(x, model.parameter(path + ".weight").value(),
                model.parameter(path + ".bias").value());
}

Var attention_in(const Model& model, const std::string& path, const Var& x, const Var& source,
                 const AttentionOptions& options) {
  return linear_in(
      model, path + "output",
      attention(linear_in(model, path + "query", x), linear_in(model, path + "key", source),
                linear_in(model, path + "value", source), options));
}

GradientReport check_pair(const Model& model, const Var& a, const Var& b) {
  return check_gradients(
      [&](Tape&, std::span<const Var> in) { return std::vector{model(in[0], in[1])}; },
      std::vector{a, b}, model.parameters());
}

TEST_CASE("sequence layers have the right gradients") {
  for (const Model& layer : std::vector<Model>{
           SumPooling(), MeanPooling(), MaxPooling(), FirstPooling(), LastPooling(),
           ParametricAttention(), PositionEncoding(), SelfAttention({.out = 6, .heads = 3}),
           TransformerBlock({.heads = 2, .hidden = 5, .dropout = 0.2}),
           TransformerBlock({.causal = true})}) {
    const Model model = ready(chain(Linear(), layer), 4);
    INFO(summary(model));
    scramble(model);
    CHECK_THAT(check_gradients(model, batch({3, 1, 4}, 4)), GradientsAgree());
  }
}

TEST_CASE("pooling layers pool") {
  const Ragged x(tensor({{1.0}, {6.0}, {2.0}, {5.0}}), {3, 1});
  const auto pooled = [&](const Model& model) { return values(ready(model, 1).predict(x).data()); };
  CHECK(pooled(SumPooling()) == Values{9, 5});
  CHECK(pooled(MeanPooling()) == Values{3, 5});
  CHECK(pooled(MaxPooling()) == Values{6, 5});
  CHECK(pooled(FirstPooling()) == Values{1, 5});
  CHECK(pooled(LastPooling()) == Values{2, 5});
}

TEST_CASE("ParametricAttention weights the rows of each sequence") {
  const Model model = ready(ParametricAttention({.init = init::constant(std::log(3))}), 1);
  const Ragged x(tensor({{1.0}, {2.0}, {5.0}}), {2, 0, 1});
  const Ragged y = model.predict(x);
  CHECK(y.layout() == x.layout());
  CHECK(distance(y.data(), tensor({{0.25}, {1.5}, {5.0}})) < 1e-14);
}

TEST_CASE("PositionEncoding counts from the start of each sequence") {
  const Ragged y = ready(PositionEncoding(), 2).predict({ones({3, 2}, DType::f64), {2, 1}});
  CHECK(distance(y.data(), tensor({{1.0, 2.0}, {1 + std::sin(1), 1 + std::cos(1)}, {1.0, 2.0}})) <
        1e-14);
}

TEST_CASE("SelfAttention attends to its input, or to a second one") {
  const Model model = ready(SelfAttention({.out = 6, .heads = 2, .causal = true}), 4);
  scramble(model);
  const Ragged x = batch({3, 0, 2}, 4);
  const Ragged source = batch({4, 1, 3}, 4);
  CHECK(distance(model.predict(x).data(), attention_in(model, "", x, x, {2, true}).value()) <
        1e-14);
  Tape tape;
  const Var y = model(tape.input(x), tape.input(source));
  CHECK(y.layout() == x.layout());
  CHECK(distance(y.value(), attention_in(model, "", x, source, {2, true}).value()) < 1e-14);
  CHECK_THAT(check_pair(model, x, source), GradientsAgree());

  CHECK_THROWS_WITH(ready(SelfAttention({.heads = 3}), 4),
                    ContainsSubstring("3 heads do not divide the width 4"));
  CHECK_THROWS_AS(SelfAttention({.heads = 0}), ValueError);
}

TEST_CASE("TransformerBlock is two pre-norm residual branches") {
  const bool causal = GENERATE(false, true);
  const Model model = ready(TransformerBlock({.heads = 2, .dropout = 1, .causal = causal}), 4);
  scramble(model);
  CHECK(model.parameter("feed_forward.hidden.weight").value().shape() == Shape{16, 4});
  const auto norm = [&](const std::string& path, const Var& x) {
    return layer_norm(x, model.parameter(path + ".norm.weight").value(),
                      model.parameter(path + ".norm.bias").value(), 1e-8);
  };
  const Ragged x = batch({3, 0, 2}, 4);
  const Var normed = norm("attention", x);
  Var y = x + attention_in(model, "attention.self.", normed, normed, {2, causal});
  const Var hidden = gelu(linear_in(model, "feed_forward.hidden", norm("feed_forward", y)));
  y += linear_in(model, "feed_forward.output", hidden);
  CHECK(distance(model.predict(x).data(), y.value()) < 1e-13);

  Tape tape(Mode::train, Rng(0));
  CHECK(values(model(tape.input(x)).value()) == values(x.data()));  // both branches are dropped
}

TEST_CASE("the CRF layer scores and decodes with its parameters") {
  const CRF crf;
  const Model model = ready(chain(Linear({.out = 3}), crf.named("crf")), 4);
  scramble(model);
  const Ragged x = batch({3, 0, 4}, 4);
  const Tensor tags = tensor({0, 2, -1, 1, 1, 0, 2});
  const auto score = [&](const char* name) { return model.parameter(name).value(); };
  const Ragged emissions = model.predict(x);
  const Values losses = values(
      crf_nll(emissions, score("crf.transitions"), score("crf.start"), score("crf.end"), tags)
          .value());
  Tape tape;
  const Var y = model(tape.input(x));
  CHECK(values(crf.loss(y, tags, {.reduction = Reduction::none}).value()) == losses);
  CHECK(crf.loss(y, tags, {.reduction = Reduction::sum}).item() ==
        Catch::Approx(losses[0] + losses[2]));
  CHECK(crf.loss(y, tags).item() == Catch::Approx((losses[0] + losses[2]) / 3));

  const auto best =
      crf_viterbi(emissions, score("crf.transitions"), score("crf.start"), score("crf.end"));
  CHECK(same_bits(crf.decode(emissions).data(), best.tags.value()));
  CHECK(crf.decode(y).layout() == x.layout());
  const auto loss = [&](Tape&, std::span<const Var> in) {
    return std::vector{crf.loss(model(in[0]), tags)};
  };
  CHECK_THAT(check_gradients(loss, std::vector<Var>{x}, model.parameters()), GradientsAgree());
  CHECK_THROWS_AS(CRF().decode(emissions), StateError);
}

TEST_CASE("the CRF layer keeps to the moves that are allowed") {
  // 0 is outside, 1 begins an entity, 2 continues one; an entity has at least two words.
  const auto allow = [](Index from, Index to) { return to == 2 ? from > 0 : from != 1; };
  const CRF crf = ready(CRF({.allow = allow}), 3);
  const Tensor emissions = tensor({{0.0, 1.0, 5.0}, {3.0, 0.0, 2.5}, {1.0, 5.0, 0.0}});
  CHECK(values(crf.decode(emissions).data()) == Values{1, 2, 0});
  Tape tape;
  CHECK(crf.loss(tape.input(emissions), tensor({0, 2, 0})).item() == inf);
  const auto loss = [&](Tape&, std::span<const Var> in) {
    return std::vector{crf.loss(in[0], tensor({0, 1, 2}))};
  };
  CHECK_THAT(check_gradients(loss, std::vector<Var>{emissions}, crf.parameters()),
             GradientsAgree());
}

TEST_CASE("a CRF's marginal is the probability of a labelling of that one tag") {
  const CRF crf =
      ready(CRF({.allow = [](Index from, Index to) { return to != 2 || from > 0; }}), 3);
  scramble(crf);
  const Ragged emissions = batch({3, 0, 2}, 3);
  const Values marginals = values(crf.marginals(emissions).data());
  for (Index i = 0; i < std::ssize(marginals); ++i) {
    std::vector<Index> tags(5, -1);
    tags[i / 3] = i % 3;
    Tape tape;
    const double loss =
        crf.loss(tape.input(emissions), tensor(tags), {.reduction = Reduction::sum}).item();
    CHECK(marginals[i] == Catch::Approx(std::exp(-loss)).margin(1e-12));
  }
}

TEST_CASE("CauchySimilarity compares pairs of rows") {
  const Model similarity = ready(CauchySimilarity(), 2);
  Tape tape;
  const Var a = tape.input(tensor({{1.0, 2.0}, {0.0, 1.0}}));
  const Var b = tape.input(tensor({{1.0, 2.0}, {1.0, 3.0}}));
  CHECK(distance(similarity(a, b).value(), tensor({1.0, 1.0 / 6})) < 1e-15);
  similarity.parameter("weight").assign(tensor({3.0, 0.25}));
  CHECK(distance(similarity(a, b).value(), tensor({1.0, 0.2})) < 1e-15);
  CHECK_THROWS_WITH(similarity(a), ContainsSubstring("two inputs"));
  CHECK_THROWS_AS(similarity(a, tape.input(tensor({{1.0, 2.0}}))), ShapeError);

  const Model model = ready(siamese(chain(Linear(), MeanPooling()), CauchySimilarity()), 3);
  CHECK_THAT(check_pair(model, batch({2, 3}, 3), batch({4, 2}, 3)), GradientsAgree());
}

}  // namespace
}  // namespace autodiff::test
