#include "autodiff/autodiff.hpp"
#include "autodiff/testing/catch2.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"
#include "testing/skewed.hpp"

namespace autodiff::test {

TEST_CASE("a backprop that is 1% off fails, at any scale, naming input, index and values") {
  const double scale = GENERATE(1e-5, 1.0, 1e6);
  const auto report = check_gradients(
      [&](Var a, Var b) {
        return sum(a * apply(Skewed{1.01, 3}, b)) * scale;
      },
      {tensor({{1.0, 2.0}, {3.0, 4.0}}), tensor({{5.0, 6.0}, {7.0, 8.0}})}, {.names = {"a", "b"}});
  CHECK_THAT(report, !GradientsAgree());
  REQUIRE(report.failures.size() == 1);
  const GradientFinding& failure = report.failures[0];
  CHECK(failure.input == "b");
  CHECK(failure.index == std::vector<Index>{1, 1});
  CHECK(failure.analytic == Catch::Approx(4.04 * scale));
  CHECK(failure.numeric == Catch::Approx(4 * scale));
  CHECK_THAT(to_string(report), Catch::Matchers::ContainsSubstring("wrong: b at [1, 1]"));
}

TEST_CASE("NaN never passes, from either pass") {
  CHECK_FALSE(check_gradients([](Var x) { return apply(Skewed{nan}, x); }, {tensor({1.0})}).ok());
  CHECK_FALSE(check_gradients([](Var x) { return x + nan; }, {tensor({1.0})}).ok());
  CHECK_FALSE(check_gradients(
                  [](Var x) {
                    return apply(Skewed{nan, 700}, x);
                  },
                  {ones({999})})
                  .ok());
}

TEST_CASE("a gradient that is cut off fails") {
  CHECK_FALSE(check_gradients([](Var x) { return detach(x); }, {tensor({1.0})}).ok());
}

TEST_CASE("kinks are reported as kinks") {
  const auto at_zero =
      check_gradients([](Var x) { return sum(relu(x)); }, {tensor({-1.0, 0.0, 2.0})});
  CHECK_THAT(at_zero, GradientsAgree());
  REQUIRE(at_zero.kinks.size() == 1);
  CHECK(at_zero.kinks[0].index == std::vector<Index>{1});
  CHECK(at_zero.kinks[0].left == 0);
  CHECK(at_zero.kinks[0].right == Catch::Approx(1));

  // Here the central difference happens to equal backward's answer.
  CHECK(check_gradients([](Var x) { return abs(x); }, {tensor({0.0})}).kinks.size() == 1);
  CHECK(check_gradients([](Var x) { return maxout(x); }, {tensor({3.0, 3.0})}).kinks.size() == 2);

  const auto wild = [](Var x) { return maxout(apply(Skewed{9}, x)); };
  CHECK_FALSE(check_gradients(wild, {tensor({3.0, 3.0})}).ok());
}

TEST_CASE("curvature, a near kink and a near pole are neither kinks nor failures") {
  for (const auto& report :
       {check_gradients([](Var x) { return x * x; }, {tensor({0.0})}),
        check_gradients([](Var x) { return relu(x); }, {tensor({3e-6, -3e-6})}),
        check_gradients([](Var x) { return log(x); }, {tensor({1e-4})})}) {
    CHECK_THAT(report, GradientsAgree());
    CHECK(report.kinks.empty());
  }
}

TEST_CASE("float32 inputs are checked in float64") {
  Draw draw;
  const Tensor a = draw({100}).to(DType::f32);
  const auto report =
      check_gradients([](Var x, Var y) { return sum(x * y); }, {a, a}, {.step = 1e-6});
  CHECK_THAT(report, GradientsAgree());
  CHECK(report.checked == 200);
  CHECK_FAILS(check_gradients([](Var x) { return cast(x, DType::f32); }, {a}), TypeError,
              "float32");
}

TEST_CASE("a large input is sampled, and one wrong element in it is still found") {
  Tensor x = Draw()({200, 100});
  const auto right = check_gradients([](Var v) { return tanh(v); }, {x});
  CHECK_THAT(right, GradientsAgree());
  CHECK(right.checked == 8);

  SECTION("among smooth ones") {}
  SECTION("among kinks") { x.rows(0, 1).fill(0); }
  const auto wrong = check_gradients(
      [](Var v) {
        return abs(apply(Skewed{1.01, 12'345}, v));
      },
      {x});
  REQUIRE(wrong.failures.size() == 1);
  CHECK(wrong.failures[0].index == std::vector<Index>{123, 45});
}

TEST_CASE("kinks all over a large input do not hide a backprop that is 1% off") {
  Tensor x = Draw()({1000});
  for (Index i = 0; i < 1000; i += 10) x.write<double>()[i] = 0;
  x.rows(0, 400).fill(0);
  CHECK_THAT(check_gradients([](Var v) { return relu(v); }, {x}), GradientsAgree());
  CHECK_FALSE(check_gradients([](Var v) { return relu(apply(Skewed{1.01}, v)); }, {x}).ok());
}

TEST_CASE("a check with nothing to check is refused") {
  CHECK_FAILS(check_gradients([](Var x) { return x; }, {tensor({1, 2})}), TypeError,
              "nothing to check");
}

TEST_CASE("a whole model is checked by parameter name, and left as it was") {
  const double factor = GENERATE(1.0, 1.01);
  const Model model = chain(
      Linear({.out = 3, .in = 2}).named("first"), [=](Var x) { return apply(Skewed{factor}, x); },
      Dropout(0.2), Linear());
  model.initialize();
  const Parameter weight = model.parameter("first.weight");
  const Tensor before = weight.value().clone();
  const auto report = check_gradients(model, Draw()({4, 2}));
  CHECK(report.ok() == (factor == 1));
  if (!report.ok()) CHECK(report.failures.back().input == "first.bias");
  CHECK(same_bits(weight.value(), before));
  CHECK_FALSE(weight.has_grad());
}

}  // namespace autodiff::test
