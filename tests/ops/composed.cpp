// The losses and the normalization that are made of other ops.

#include "autodiff/core/error.hpp"
#include "autodiff/layers/norm.hpp"
#include "autodiff/ops/loss.hpp"
#include "autodiff/ops/math.hpp"
#include "autodiff/ops/norm.hpp"
#include "autodiff/tape/functional.hpp"
#include "ops/whole_range.hpp"

namespace autodiff::test {

TEST_CASE("L1 and Huber losses at their kinks and at infinity") {
  const Tensor x = tensor({0.0, -1.0, 2.0, -5.0, inf});
  const Tensor t = zeros_like(x);
  constexpr auto none = Reduction::none;
  using Pair = std::pair<Values, Values>;
  const Pair l1{{0, 1, 2, 5, inf}, {0, -1, 1, -1, 1}};
  CHECK(value_and_slope([&](Var v) { return l1_loss(v, t, {none}); }, x) == l1);
  CHECK(value_and_slope([&](Var v) { return smooth_l1_loss(v, t, {0, none}); }, x) == l1);
  CHECK(value_and_slope(
            [&](Var v) {
              return huber_loss(v, t, {2, none});
            },
            x) == Pair{{0, 0.5, 2, 8, inf}, {0, -1, 2, -2, 2}});
  CHECK(value_and_slope(
            [&](Var v) {
              return smooth_l1_loss(v, t, {2, none});
            },
            x) == Pair{{0, 0.25, 1, 4, inf}, {0, -0.5, 1, -1, 1}});
  CHECK(huber_loss(zeros({0}), zeros({0})).item() == 0);
}

TEST_CASE("a class of probability 0 adds nothing, even if it is masked") {
  const Tensor logs = tensor({{-inf, std::log(0.25), std::log(0.75)}});
  const Tensor targets = tensor({{0.0, 0.5, 0.5}});
  const double entropy = -0.5 * std::log(0.25 * 0.75);
  const double divergence = entropy - std::log(2.0);
  const auto check = [&](const std::function<Var(const Var&, const Var&)>& loss, double value,
                         const Tensor& gradient) {
    Tape tape;
    const Var x = tape.variable(logs);
    const Var t = tape.variable(targets);
    const Var y = loss(x, t);
    tape.backward(y);
    CHECK(y.item() == Catch::Approx(value));
    CHECK(distance(tape.grad(x), gradient) < 1e-15);
    CHECK(values(isfinite(tape.grad(t)).value()) == Values{1, 1, 1});
  };
  check([](Var x, Var t) { return soft_cross_entropy(x, t); }, entropy,
        tensor({{0.0, -0.25, 0.25}}));
  check([](Var x, Var t) { return kl_div(x, t); }, divergence, -targets);
  CHECK(kl_div(logs, log(targets), {.log_target = true}).item() == Catch::Approx(divergence));
  CHECK(kl_div(logs, tensor({{0.5, 0.5, 0.0}})).item() == inf);
}

TEST_CASE("soft labels that are certain give the cross-entropy of hard ones") {
  const Var logits = Ragged(Draw()({3, 2}), {1, 2});
  const CrossEntropyOptions options{
      .label_smoothing = 0.2, .class_weights = tensor({0.5, 3.0}), .reduction = Reduction::none};
  const Var soft =
      soft_cross_entropy(logits, tensor({{0.0, 1.0}, {1.0, 0.0}, {0.0, 1.0}}), options);
  CHECK(distance(soft.value(), cross_entropy(logits, tensor({1, 0, 1}), options).value()) < 1e-15);
  CHECK(soft.layout() == logits.layout());
  CHECK(kl_div(logits, exp(logits), {.reduction = Reduction::none}).layout() == logits.layout());
}

TEST_CASE("cross_entropy takes real labels of the logits' shape as soft ones") {
  const Tensor logits = Draw()({2, 3});
  const Tensor targets = tensor({{0.25, 0.75, 0.0}, {0.5, 0.125, 0.375}});
  const CrossEntropyOptions options{.label_smoothing = 0.2, .reduction = Reduction::sum};
  const auto results = [&](auto* loss) {
    return value_and_grad([&](Var x, Var t) { return loss(x, t, options); })(logits, targets);
  };
  const auto got = results(cross_entropy);
  const auto want = results(soft_cross_entropy);
  for (std::size_t i = 0; i < want.size(); ++i) CHECK(same_bits(got[i], want[i]));
  CHECK_THROWS_AS(cross_entropy(logits, tensor({0.0, 1.0})), TypeError);
  CHECK_THROWS_AS(cross_entropy(logits, tensor({{0, 1, 0}, {1, 0, 0}})), ShapeError);
}

TEST_CASE("RMSNorm scales each row to a mean square of 1, and keeps the layout") {
  const Ragged x(tensor({{1.0F, -7.0F}, {0.0F, 0.0F}, {50.0F, 50.0F}}), {1, 2});
  Model model = RMSNorm({.in = 2});
  model.initialize();
  Tape tape;
  const Var y = model(tape.input(x));
  CHECK(distance(y.value(), tensor({{0.2, -1.4}, {0.0, 0.0}, {1.0, 1.0}})) < 1e-6);
  CHECK(y.layout() == x.layout());
  REQUIRE(model.named_parameters().size() == 1);
  CHECK(model.named_parameters().front().name == "weight");
}

}  // namespace autodiff::test
