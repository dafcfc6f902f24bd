// Exact values and edge cases of the softmax family and the losses.

#include "autodiff/ops/loss.hpp"

#include "autodiff/ops/softmax.hpp"
#include "autodiff/tape/tape.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

/// Checks f(x) and, if given, the gradient of its sum, in both types on every instruction set.
void expect(const std::function<Var(const Var&)>& f, const Var& at, const Values& value,
            const Values& gradient = {}) {
  const RuntimeGuard guard;
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    for (const DType dtype : {DType::f32, DType::f64}) {
      Tape tape;
      const Var x = tape.variable(Var(at.value().to(dtype)).with_layout(at.layout()));
      const Var y = f(x);
      tape.backward(y, ones_like(y.value()));
      CAPTURE(set, values(y.value()), values(tape.grad(x)));
      CHECK(distance(tensor(values(y.value())), tensor(value)) < 2e-6);
      if (!gradient.empty()) CHECK(distance(tensor(values(tape.grad(x))), tensor(gradient)) < 2e-6);
    }
  }
}

Tensor like(const Var& x, const Values& elements) {
  return tensor(elements, x.shape()).to(x.dtype());
}

const double ln2 = std::log(2.0);
const double ln3 = std::log(3.0);

}  // namespace

TEST_CASE("masked elements and lines make no NaN, along either axis") {
  for (const int axis : {0, 1}) {
    const Tensor x = tensor({{1e4, -inf}, {-inf, -inf}});
    expect([=](Var v) { return softmax(v, {axis}); }, x, {1, 0, 0, 0}, {0, 0, 0, 0});
    expect([=](Var v) { return log_softmax(v, {axis}); }, x, {0, -inf, -inf, -inf});
    expect([=](Var v) { return logsumexp(v, {axis}); }, x, {1e4, -inf}, {1, 0, 0, 0});
    const Tensor spoiled = tensor({{nan, 0.0}, {0.0, 0.0}});
    expect([=](Var v) { return logsumexp(v, {axis}); }, spoiled, {nan, ln2});
  }
  expect([](Var v) { return logsumexp(v); }, zeros({1, 0}), {-inf});
  expect([](Var v) { return logsumexp(v); }, tensor({inf, 0.0}), {inf});
}

TEST_CASE("softmax values") {
  expect([](Var v) { return softmax(v, {.temperature = 2}); }, tensor({0.0, 2 * ln3}),
         {0.25, 0.75});
  expect([](Var v) { return softmax(v, {.temperature = 1e-320}); }, tensor({0.0, 1.0}), {0, 1});
  expect([](Var v) { return logsumexp(v); }, tensor({1e4, 1e4}), {1e4 + ln2}, {0.5, 0.5});
  expect(softmax_sequences, Ragged(tensor({30.0, 25.0, nan}, {3, 1}), {2, 0, 1}),
         {0.9933071, 0.0066929, nan});
  const Var square = Ragged(Draw()({3, 3}), {1, 2});
  CHECK(logsumexp(square).layout() == square.layout());
  CHECK_FALSE(logsumexp(square, {.axis = 0}).layout().defined());
}

TEST_CASE("cross-entropy values") {
  const auto loss = [](const Tensor& labels, const CrossEntropyOptions& options = {}) {
    return [=](Var z) { return cross_entropy(z, labels, options); };
  };
  expect(loss(tensor({0, -1, -1})), tensor({{0.0, 0.0}, {-inf, -inf}, {nan, inf}}), {ln2},
         {-0.5, 0.5, 0, 0, 0, 0});
  expect(loss(tensor({-1, -1})), tensor({{1.0}, {2.0}}), {0}, {0, 0});
  expect(loss(tensor({1})), tensor({{1e4, -1e4, -inf}}), {2e4}, {1, -1, 0});
  expect(loss(tensor({7})), full({1, 50000}, 3), {std::log(50000.0)});

  // p = (1/4, 3/4) in both rows; with weights (1, 3), q = (0.9, 0.3) and (0.1, 2.7).
  const auto weighted = [](Var z) {
    const Tensor weights = tensor({1.0, 3.0}).to(z.dtype());
    return cross_entropy(z, tensor({0, 1}), {.label_smoothing = 0.2, .class_weights = weights});
  };
  expect(weighted, tensor({{0.0, ln3}, {0.0, ln3}}), {(2 * ln2 + 3 * (2 * ln2 - ln3)) / 4},
         {-0.15, 0.15, 0.15, -0.15});

  const Var rows = Ragged(Draw()({3, 2}), {1, 2});
  CHECK(cross_entropy(rows, tensor({0, 1, 0}), {.reduction = Reduction::none}).layout() ==
        rows.layout());
  CHECK(cosine_similarity(rows, rows).layout() == rows.layout());
}

TEST_CASE("elementwise loss values") {
  expect(
      [](Var x) {
        return bce_with_logits(x, like(x, {0.5, 0, 1, 1, 0}), {Reduction::none});
      },
      tensor({0.0, 1e4, -1e4, inf, -inf}), {ln2, 1e4, 1e4, 0, 0}, {0, 1, -1, 0, 0});
  expect([](Var x) { return mse(x, like(x, {0, 1})); }, tensor({1.0, 4.0}), {5}, {1, 3});
  expect([](Var x) { return mse(x, x); }, zeros({0}), {0});
  expect(
      [](Var p) {
        return logloss(like(p, {1, 0}), p);
      },
      tensor({0.5, 1.0}), {ln2, -std::log(1e-8)}, {-2, 1e8});
}

TEST_CASE("cosines are safe at zero, huge and tiny rows") {
  const auto against = [](Var a) { return cosine_similarity(a, like(a, {1, 0})); };
  expect(against, tensor({{3.0, 4.0}}), {0.6}, {0.128, -0.096});
  expect(against, tensor({{0.0, 0.0}}), {0}, {0, 0});
  expect(against, tensor({{3e30, 4e30}}), {0.6}, {0, 0});
  expect(against, tensor({{3e-30, 4e-30}}), {0.6}, {0.128e30, -0.096e30});
  expect(against, tensor({{nan, 0.0}}), {nan});
  expect([](Var a) { return cosine_distance(a, like(a, {2, 0})); }, tensor({{-1.0, 0.0}}), {2});
}

}  // namespace autodiff::test
