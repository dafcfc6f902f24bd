// The checker at every scale: a right gradient passes, and a wrong one fails.

#include <cmath>

#include "autodiff/autodiff.hpp"
#include "autodiff/testing/catch2.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"
#include "testing/skewed.hpp"

namespace autodiff::test {
namespace {

using Function = std::function<Var(Var)>;

GradientReport check_skewed(const Function& function, const Tensor& x, Skewed skew) {
  return check_gradients([&](Var v) { return function(apply(skew, v)); }, {x});
}

/// Of the whole gradient, or of one element's.
void check_judged(const Function& function, const Tensor& x, Index element = -1) {
  const GradientReport right = check_skewed(function, x, {1});
  CHECK_THAT(right, GradientsAgree());
  CHECK(right.kinks.empty());
  for (const double factor : {1.01, 0.0, -1.0, 1e6}) {
    const GradientReport wrong = check_skewed(function, x, {factor, element});
    CAPTURE(factor, wrong);
    CHECK_FALSE(wrong.failures.empty());
  }
}

}  // namespace

TEST_CASE("inputs and outputs of any size are judged") {
  const double in = GENERATE(1e-100, 1e-12, 1e-6, 1.0, 1e6, 1e100);
  const double out = GENERATE(1e-100, 1e-10, 1.0, 1e100);
  CAPTURE(in, out);
  const Tensor x = tensor({0.7 * in, 1.9 * in});
  check_judged([&](Var v) { return v * out; }, x);
  check_judged([&](Var v) { return log(v) * out; }, x);
  check_judged([&](Var v) { return sum(sqrt(v)) * out; }, x);
  check_judged([&](Var v) { return out / v; }, x);
  check_judged([&](Var v) { return sin(v / in) * out; }, x);
}

TEST_CASE("an input may be far smaller or larger than the scale on which the function bends") {
  for (const double x : {1e-200, 1e-20, 1e-12, 1e-7, 0.0}) {
    CAPTURE(x);
    check_judged([](Var v) { return exp(v); }, tensor({x}));
    check_judged([](Var v) { return log(v + 1); }, tensor({x}));
  }
  for (const double x : {1e3, 1e6, 1e8}) {
    CAPTURE(x);
    check_judged([](Var v) { return sin(v); }, tensor({x}));
    check_judged([](Var v) { return v + sin(v); }, tensor({x}));
  }
  for (const double rate : {1e3, 1e6, 1e9, 1e15}) {
    CAPTURE(rate);
    check_judged([&](Var v) { return tanh(v * rate); }, tensor({0.0}));
    check_judged([&](Var v) { return log(exp(v * rate) + 1); }, tensor({0.0}));
  }
  check_judged([](Var v) { return exp(v); }, tensor({-600.0, 600.0}), 0);
}

TEST_CASE("a large constant in the output hides nothing") {
  const double offset = GENERATE(1e3, 1e6, 1e9);
  CAPTURE(offset);
  const Tensor x = tensor({0.3, 1.1});
  check_judged([&](Var v) { return sin(v) + offset; }, x);
  check_judged([&](Var v) { return sum(v * v) + offset; }, x);
  check_judged([&](Var v) { return (sin(v) + offset) - offset; }, x);
  check_judged([&](Var v) { return v + offset * 10; }, x);
}

TEST_CASE("a small slope is judged among large ones") {
  const Index size = GENERATE(3, 2000);
  Tensor x = Draw()({size}), weights = ones({size}, DType::f64);
  x.write<double>()[1] = 0.5;
  weights.write<double>()[1] = 1e-30;
  check_judged([&](Var v) { return tanh(v) * weights; }, x, 1);
  weights.write<double>()[1] = 1e-9;
  check_judged([&](Var v) { return sum(v * weights); }, x, 1);

  x.write<double>()[0] = 1e12;
  x.write<double>()[1] = 1e-12;
  check_judged([](Var v) { return v * v; }, x, 1);
  check_judged([](Var v) { return log(v * v); }, x, 1);
}

TEST_CASE("the edge of the domain is approached from inside") {
  check_judged([](Var v) { return sqrt(1 - v); }, tensor({1 - 1e-9}));
  check_judged([](Var v) { return pow(v, 2.5) + v; }, tensor({0.0}));
  const auto refusing = [](Var v) {
    if (v.value().item() > 1) throw std::domain_error("not a probability");
    return v * v;
  };
  check_judged(refusing, tensor({1.0}));
}

TEST_CASE("slopes that are zero, or negligible beside the others, pass") {
  const auto passes = [](const Function& function, const Tensor& x) {
    CHECK_THAT(check_skewed(function, x, {1}), GradientsAgree());
  };
  passes([](Var v) { return v * v * v; }, tensor({0.0}));
  passes([](Var v) { return cos(v); }, tensor({0.0}));
  passes([](Var v) { return v + -v; }, tensor({0.0, 2.0}));
  passes([](Var v) { return relu(v - 1) + 5; }, tensor({0.5, 1 - 1e-7, 1 - 1e-3}));
  passes([](Var v) { return sum(tanh(v)); }, tensor({-30.0, -15.0, 0.5, 10.0, 19.0, 400.0}));
  passes([](Var v) { return sigmoid(v); }, tensor({-800.0, -40.0, 0.5, 25.0, 40.0}));
  passes([](Var v) { return softmax(v); }, tensor({50.0, 49.0, 0.0, -1e9}));
  passes([](Var v) { return sum(softmax(v)); }, tensor({0.3, -1.7, 2.9}));
  passes([](Var v) { return log(1 + exp(v)); }, tensor({-41.0}));
  const auto leak = [](Var v) { return relu(v) + (v - detach(v)) * 1e-8; };
  CHECK_FALSE(check_gradients(leak, {tensor({-1.0, 1.0})}).failures.empty());
}

TEST_CASE("a function's own rounding is not a kink that excuses a missing gradient") {
  Rng rng(0);
  for (int i = 0; i < 100; ++i) {
    const Tensor x = tensor({std::pow(10, rng.uniform(-15, 0))});
    CAPTURE(x.item());
    check_judged([](Var v) { return exp(v) - 1; }, x);
    check_judged([](Var v) { return log(v + 1); }, x);
  }
}

TEST_CASE("an output that depends on nothing has slopes of zero") {
  CHECK(check_gradients([](Var) { return Var(tensor({2.0})); }, {tensor({0.5})}).ok());
  CHECK(check_gradients([](Var v) { return detach(v); }, {tensor({0.5})}).failures.size() == 1);
}

TEST_CASE("kinks are found at any scale") {
  const double scale = GENERATE(1e-20, 1.0, 1e20);
  const auto bent = [&](Var v) { return abs(v - scale) * 1e-10; };
  const auto report = check_gradients(bent, {tensor({scale, 2 * scale})});
  CHECK_THAT(report, GradientsAgree());
  CHECK(report.kinks.size() == 1);
  check_judged(bent, tensor({scale * (1 + 1e-7)}));
  CHECK(check_gradients([](Var v) { return abs(v) + 1; }, {tensor({1e-17})}).kinks.size() == 1);
}

TEST_CASE("what cannot be judged is said, and is not ok") {
  const double factor = GENERATE(1.0, -1.0);
  const auto report = check_skewed([](Var v) { return sin(v) + 1e20; }, tensor({0.5}), {factor});
  CHECK_FALSE(report.ok());
  CHECK(report.failures.empty());
  CHECK(report.unjudged.size() == 1);
  CHECK_THAT(to_string(report), Catch::Matchers::ContainsSubstring("not judged: input 0 at [0]"));
}

TEST_CASE("a negligible slope that cannot be measured is counted") {
  const auto report = check_gradients([](Var v) { return sum(tanh(v)); }, {tensor({0.5, 17.0})});
  CHECK(report.ok());
  CHECK_THAT(to_string(report), Catch::Matchers::ContainsSubstring("1 too small to measure"));
}

TEST_CASE("an absolute tolerance forgives small slopes") {
  const auto flipped = [](Var v) { return apply(Skewed{-1}, v) * 1e-10; };
  CHECK_FALSE(check_gradients(flipped, {tensor({0.5})}).ok());
  CHECK(check_gradients(flipped, {tensor({0.5})}, {.absolute_tolerance = 1e-9}).ok());
}

}  // namespace autodiff::test
