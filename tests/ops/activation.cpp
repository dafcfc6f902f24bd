// Activations and the vector maths under them, against the textbook formulas in long double.

#include "autodiff/ops/activation.hpp"

#include "autodiff/core/error.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/reduce.hpp"
#include "ops/whole_range.hpp"

namespace autodiff::test {
namespace {

Real logistic(Real x) { return 1 / (1 + std::exp(-x)); }
Real soft(Real x) { return x > 99 ? x : std::log1p(std::exp(x)); }
Real sech2(Real x) { return 1 / (std::cosh(x) * std::cosh(x)); }
Real phi(Real x) { return std::erfc(-x / std::sqrt(2.0L)) / 2; }
Real cubic(Real x, Real k) {
  return std::sqrt(8 / std::acos(-1.0L)) * x * (1 + k * 0.044715L * x * x);
}
Real dish_gate(Real x) {
  const Real s = std::sqrt(1 + x * x);
  return x < 0 ? 1 / (2 * s * (s - x)) : (1 + x / s) / 2;
}
Real near_zero(Real x) { return std::abs(x) < 2 ? 0.25 : 0; }

// clang-format off
std::vector<Case> cases() {
  const Real root_pi = std::sqrt(std::acos(-1.0L));
  std::vector<Case> all{
      {"exp", exp, expl, expl, {}, 2},
      {"log", log, logl, [](Real x) { return 1 / x; }, {}, 4},
      {"sqrt", sqrt, sqrtl, [](Real x) { return 0.5 / std::sqrt(x); }, {}, 2},
      {"sin", sin, sinl, cosl},
      {"cos", cos, cosl, [](Real x) { return -std::sin(x); }},
      {"sigmoid", sigmoid, logistic, [](Real x) { return sech2(x / 2) / 4; }, {}, 4},
      {"tanh", tanh, tanhl, sech2, {}, 4},
      {"softplus", softplus, soft, logistic, {}, 4},
      {"log_sigmoid", log_sigmoid, [](Real x) { return -soft(-x); },
       [](Real x) { return logistic(-x); }, {}, 4},
      {"elu", [](Var x) { return elu(x, 1.5); },
       [](Real x) { return x > 0 ? x : 1.5 * std::expm1(x); },
       [](Real x) { return x > 0 ? 1 : 1.5 * std::exp(x); }, {}, 4},
      {"sechsq", sechsq, sech2, [](Real x) { return -2 * sech2(x) * std::tanh(x); }},
      {"erf", erf, erfl, [=](Real x) { return 2 / root_pi * std::exp(-x * x); }},
      {"swish", swish, [](Real x) { return x * logistic(x); },
       [](Real x) { return logistic(x) * (1 + x * logistic(-x)); }, near_zero},
      {"mish", [](Var x) { return mish(x, inf); }, [](Real x) { return x * std::tanh(soft(x)); },
       [](Real x) { return std::tanh(soft(x)) + x * logistic(x) * sech2(soft(x)); }, near_zero},
      {"dish", dish, [](Real x) { return x * dish_gate(x); },
       [](Real x) { return dish_gate(x) + x / (2 * std::pow(1 + x * x, 1.5L)); }, near_zero},
      {"gelu", gelu, [](Real x) { return x * phi(x); },
       [=](Real x) { return phi(x) + x * std::exp(-x * x / 2) / root_pi / std::sqrt(2.0L); },
       near_zero},
      // This rounds an exponent of up to 700, and e^x magnifies that.
      {"gelu_approx", gelu_approx, [](Real x) { return x * logistic(cubic(x, 1)); },
       [](Real x) { return logistic(cubic(x, 1)) + cubic(x, 3) * sech2(cubic(x, 1) / 2) / 4; },
       near_zero, 1500}};
  for (const double p : {2.0, 3.0, 4.0, 7.0, -1.0, -2.0, 0.5, -1.5, 1.25, 11.0, -12.0}) {
    all.push_back({"pow " + std::to_string(p), [=](Var x) { return pow(x, p); },
                   [=](Real x) { return std::pow(x, p); },
                   [=](Real x) { return p * std::pow(x, p - 1); }});
  }
  return all;
}
// clang-format on

}  // namespace

TEST_CASE("smooth functions are accurate over the whole range, on every instruction set") {
  for (const Case& c : cases()) check_accuracy(c);
}

TEST_CASE("no smooth function raises a floating-point flag where it and its slope are finite") {
  for (const Case& c : cases()) check_flags(c);
}

TEST_CASE("NaN passes through activations, and infinities give the limits") {
  struct Limits {
    Function function;
    double low;
    double high;
  };
  const std::vector<Limits> all{{relu, 0, inf},
                                {hard_sigmoid, 0, 1},
                                {hard_tanh, -1, 1},
                                {hard_swish, 0, inf},
                                {hard_swish_mobilenet, 0, inf},
                                {sigmoid, 0, 1},
                                {tanh, -1, 1},
                                {sechsq, 0, 0},
                                {softplus, 0, inf},
                                {log_sigmoid, -inf, 0},
                                {[](Var x) { return elu(x); }, -1, inf},
                                {[](Var x) { return leaky_relu(x); }, -inf, inf},
                                {[](Var x) { return leaky_relu(x, 0); }, 0, inf},
                                {swish, 0, inf},
                                {dish, 0, inf},
                                {gelu, 0, inf},
                                {gelu_approx, 0, inf},
                                {erf, -1, 1},
                                {exp, 0, inf},
                                {log, nan, inf},
                                {sqrt, nan, inf},
                                {sin, nan, nan},
                                {cos, nan, nan},
                                {abs, inf, inf},
                                {[](Var x) { return mish(x); }, 0, inf},
                                {[](Var x) { return clamp(x, 1, 2); }, 1, 2}};
  const RuntimeGuard guard;
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    for (const DType dtype : {DType::f32, DType::f64}) {
      for (const Limits& limits : all) {
        INFO(set << ", function " << &limits - all.data());
        const auto [y, slope] =
            value_and_slope(limits.function, tensor({-inf, inf, nan}).to(dtype));
        CHECK(distance(tensor(y), tensor({limits.low, limits.high, nan})) == 0);
        CHECK(std::isnan(slope[2]));
        if (!std::isnan(limits.low)) CHECK_FALSE(std::isnan(slope[0] + slope[1]));
      }
    }
  }
}

TEST_CASE("values and slopes at the kinks") {
  const auto expect = [](const Function& f, const Values& x, const Values& y, const Values& slope) {
    for (const DType dtype : {DType::f32, DType::f64}) {
      const auto got = value_and_slope(f, tensor(x).to(dtype));
      CHECK(distance(tensor(got.first), tensor(y)) < 1e-6);
      CHECK(distance(tensor(got.second), tensor(slope)) < 1e-6);
    }
  };
  expect(relu, {-1, 0, 2}, {0, 0, 2}, {0, 0, 1});
  expect([](Var x) { return leaky_relu(x, 0.25); }, {-1, 0, 2}, {-0.25, 0, 2}, {0.25, 0.25, 1});
  expect([](Var x) { return elu(x, 2); }, {0, 2}, {0, 2}, {2, 1});
  expect(abs, {-1, 0, 2}, {1, 0, 2}, {-1, 0, 1});
  expect([](Var x) { return relu_k(x); }, {0, 5, 6, 7}, {0, 5, 6, 6}, {0, 1, 0, 0});
  expect([](Var x) { return clamp(x, 0, 6); }, {-1, 0, 6, 7}, {0, 0, 6, 6}, {0, 1, 1, 0});
  expect(
      [](Var x) {
        return clipped_linear(x, {-2, 1, -1, 3});
      },
      {-1, 0, 1}, {3, 1, -1}, {0, -2, 0});
  expect(hard_sigmoid, {-2.5, 1, 2.5}, {0, 0.7, 1}, {0, 0.2, 0});
  expect(hard_tanh, {-1, 0.5, 1}, {-1, 0.5, 1}, {0, 1, 0});
  expect(hard_swish, {-3, -2.5, 1, 2.5, 3}, {0, 0, 0.7, 2.5, 3}, {0, -0.5, 0.9, 1.5, 1});
  expect(hard_swish_mobilenet, {-3, 1.5, 3, 4}, {0, 1.125, 3, 4}, {-0.5, 1, 1.5, 1});
  expect(dsigmoid, {0.25}, {0.1875}, {0.5});
  expect(dtanh, {0.5}, {0.75}, {-1});
  expect([](Var x) { return pow(x, 0); }, {0, -2}, {1, 1}, {0, 0});
  expect([](Var x) { return mish(x, 1); }, {0, 1}, {0, 1}, {0.6, 1});
  expect([](Var x) { return mish(x, 20.5); }, {-1, 0, 1, 20, 21}, {-0.303401, 0, 0.865098, 20, 21},
         {0.059217, 0.6, 1.049036, 1, 1});
}

TEST_CASE("an activation under a sum has the gradient that a full dy gives") {
  const Tensor at = Draw()({40, 37});
  for (const Function& f :
       std::vector<Function>{exp, tanh, gelu, [](Var x) { return sin(x * x); }}) {
    Tape tape;
    const Var x = tape.variable(at);
    tape.backward(sum(f(x)));
    CHECK(values(tape.grad(x)) == value_and_slope(f, at).second);
  }
}

TEST_CASE("activations work in place, but not on a shifted view") {
  Tensor x = Draw()({37});
  Tensor dy = Draw(1)({37});
  const Tensor y = ActivationOps::tanh(x);
  Tensor dx;
  ActivationOps::backprop_tanh(dy, y, overwrite(dx));
  ActivationOps::tanh(x, overwrite(x));
  ActivationOps::backprop_tanh(dy, x, overwrite(dy));
  CHECK(same_bits(x, y));
  CHECK(same_bits(dy, dx));
  Tensor shifted = x.rows(1, 37);
  CHECK_THROWS_AS(ActivationOps::relu(x.rows(0, 36), overwrite(shifted)), ValueError);
  CHECK_THROWS_WITH(ActivationOps::backprop_relu(shifted, y, overwrite(dx)),
                    "backprop_relu: dy is [36] but must be [37]");
  CHECK(same_bits(x, y));
}

}  // namespace autodiff::test
