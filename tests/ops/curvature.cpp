// Higher derivatives of the elementwise functions, where they are hardest: in the tails and at
// kinks.

#include <array>

#include "autodiff/ops/math.hpp"
#include "autodiff/ops/reduce.hpp"
#include "autodiff/tape/functional.hpp"
#include "ops/whole_range.hpp"

namespace autodiff::test {
namespace {

/// Bit k of `modes` says whether derivative k is taken forward or in reverse.
Var derivative(const Function& f, const Var& x, int order, unsigned modes) {
  if (order == 0) return f(x);
  const auto lower = [&](const Var& t) { return derivative(f, t, order - 1, modes >> 1); };
  if ((modes & 1) == 0) return grad([&](const Var& t) { return sum(lower(t)); })(x);
  const auto [y, dy] = jvp(lower, x, ones_like(x.value()));
  return dy;
}

/// Calls `check(derivative)` for each mix of the two modes.
void for_each_mix(const Function& f, const Tensor& x, int order,
                  const std::function<void(const Tensor&)>& check) {
  for (unsigned modes = 0; modes < 1U << order; ++modes) {
    CAPTURE(order, modes, x.dtype());
    check(derivative(f, x, order, modes).value());
  }
}

void expect(const Function& f, const Values& x, int order, const Values& want) {
  for (const DType dtype : {DType::f32, DType::f64}) {
    for_each_mix(f, tensor(x).to(dtype), order, [&](const Tensor& got) {
      CAPTURE(x, values(got));
      CHECK(distance(got, tensor(want)) < 1e-6);
    });
  }
}

Var smooth_mish(const Var& x) { return mish(x, inf); }
Var plain_elu(const Var& x) { return elu(x); }

}  // namespace

TEST_CASE("second, third and fourth derivatives keep their relative accuracy") {
  struct Point {
    Function function;
    double x;
    std::array<double, 3> derivatives;  // from mpmath, with 400 digits
  };
  const std::vector<Point> points{
      {swish, -60, {-5.078776242364e-25, -4.991211134737e-25, -4.90364602711e-25}},
      {swish, 0.5, {0.441229026977, -0.2208487627018, -0.3330490598682}},
      {swish, 40.410841513445845, {-1.082052526813e-16, 1.053882029001e-16, -1.025711531189e-16}},
      {tanh, -25, {1.542999878371e-21, 3.085999756742e-21, 6.171999513485e-21}},
      {tanh, 1e-09, {-2e-09, -2, 1.6e-08}},
      {tanh, 0.5, {-0.7268619813836, -0.5652092882598, 3.952219563725}},
      {sigmoid, -50, {1.928749847964e-22, 1.928749847964e-22, 1.928749847964e-22}},
      {sigmoid, 1e-09, {-1.25e-10, -0.125, 2.5e-10}},
      {sigmoid, 60, {-8.756510762697e-27, 8.756510762697e-27, -8.756510762697e-27}},
      {sechsq, -30, {1.401041722031e-25, 2.802083444063e-25, 5.604166888126e-25}},
      {sechsq, 0.25, {-1.541708100633, 3.352189778571, 8.679691084252}},
      {softplus, -50, {1.928749847964e-22, 1.928749847964e-22, 1.928749847964e-22}},
      {softplus, 60, {8.756510762697e-27, -8.756510762697e-27, 8.756510762697e-27}},
      {log_sigmoid, -50, {-1.928749847964e-22, -1.928749847964e-22, -1.928749847964e-22}},
      {log_sigmoid, 60, {-8.756510762697e-27, 8.756510762697e-27, -8.756510762697e-27}},
      {gelu, -11, {-2.521394911676e-25, -2.726920379267e-24, -2.923546805992e-23}},
      {gelu, 0.5, {0.6161143218375, -0.6601224876831, -0.8141510681424}},
      {gelu, 11, {-2.521394911676e-25, 2.726920379267e-24, -2.923546805992e-23}},
      {gelu_approx, -8, {-7.045821396097e-19, -1.036602018874e-17, -1.500491162057e-16}},
      {gelu_approx, 0.5, {0.615506895116, -0.6612179033267, -0.8070992472647}},
      {gelu_approx, 8, {-7.045821396097e-19, 1.036602018874e-17, -1.500491162057e-16}},
      {smooth_mish, -60, {-5.078776242364e-25, -4.991211134737e-25, -4.90364602711e-25}},
      {smooth_mish, 0.5, {0.4680533778449, -0.5378588376774, -0.4728411195724}},
      {smooth_mish, 30, {-2.031510496945e-24, 3.992968907787e-24, -7.845833643368e-24}},
      {dish, -10000.0, {-4.999999775e-13, -1.4999998875e-16, -5.999999325e-20}},
      {dish, 0.5, {0.50087922696, -1.28797515504, 1.373840165376}},
      {dish, 10000.0, {-4.999999775e-13, 1.4999998875e-16, -5.999999325e-20}},
      {erf, -8, {2.89553087497e-27, 4.596655264014e-26, 7.238827187424e-25}},
      {erf, 0.5, {-0.8787825789354, -0.8787825789354, 4.393912894677}},
      {autodiff::erfc, 8, {2.89553087497e-27, -4.596655264014e-26, 7.238827187424e-25}},
      {plain_elu, -60, {8.756510762697e-27, 8.756510762697e-27, 8.756510762697e-27}},
      {exp, -60, {8.756510762697e-27, 8.756510762697e-27, 8.756510762697e-27}},
      {log, 1e-06, {-1000000000000, 2e+18, -6e+24}},
      {sqrt, 1000000.0, {-2.5e-10, 3.75e-16, -9.375e-22}},
      {sin, 1e-09, {-1e-09, -1, 1e-09}},
      {cos, 1e-09, {-1, 1e-09, 1}},
      {autodiff::log1p, -0.96875, {-1024, 65536, -6291456}},
      {autodiff::expm1, -60, {8.756510762697e-27, 8.756510762697e-27, 8.756510762697e-27}},
      {rsqrt, 1000000.0, {7.5e-16, -1.875e-21, 6.5625e-27}},
      {autodiff::tan, 1e-09, {2e-09, 2, 1.6e-08}},
      {autodiff::asin,
       0.9999990463256836,
       {379624971.9872, 5.970985468462e+14, 1.565258064403e+21}},
      {autodiff::atan, 1e-09, {-2e-09, -2, 2.4e-08}},
      {autodiff::atan, 100000.0, {-1.9999999996e-15, 5.999999998e-20, -2.3999999988e-24}},
      {autodiff::asinh, -100000.0, {9.9999999985e-11, 1.9999999994e-15, 5.999999997e-20}},
      {autodiff::acosh,
       1.0000009536743164,
       {-379625153.0066, 5.970986417525e+14, -1.565258213677e+21}},
      {autodiff::atanh,
       0.9999990463256836,
       {549755813887.9, 1.152921504607e+18, 3.626777458844e+24}},
      {autodiff::lgamma, -2.25, {19.37941051187, 123.8969497741, 1558.455023189}},
      {autodiff::lgamma, 0.125, {65.38813344499, -1025.753338118, 24580.14341906}},
      {autodiff::lgamma, 100000.0, {1.000005000017e-05, -1.00001000005e-10, 2.0000300002e-15}},
  };
  for (const Point& point : points) {
    INFO("point " << &point - points.data() << " at " << point.x);
    for (const DType dtype : {DType::f32, DType::f64}) {
      for (int order = 2; order <= 4; ++order) {
        const double want = point.derivatives[order - 2];
        for_each_mix(point.function, scalar(point.x).to(dtype), order, [&](const Tensor& got) {
          CHECK(std::abs(got.item() / want - 1) < (dtype == DType::f32 ? 3e-5 : 1e-11));
        });
      }
    }
  }
}

TEST_CASE("a vanished tail is not made NaN by a large or infinite argument") {
  const std::vector<Function> functions{
      sigmoid, tanh,        sechsq, softplus,  log_sigmoid, swish, smooth_mish, dish,
      gelu,    gelu_approx, erf,    plain_elu, relu,        abs,   hard_swish,  hard_sigmoid};
  for (const Function& f : functions) {
    INFO("function " << &f - functions.data());
    for (int order = 2; order <= 4; ++order) {
      expect(f, {-inf, -3e38, -1e20, 1e20, 3e38, inf}, order, Values(6, 0));
    }
  }
  const auto product = [](const Var& v) { return tanh(-1e8 * v) * square(-1e8 * v); };
  expect(product, {1}, 2, {-2e16});
}

TEST_CASE("whole powers have every derivative at 0") {
  const std::vector<Function> ways[] = {
      {[](Var x) { return pow(x, 2); }, [](Var x) { return pow(x, full_like(x.value(), 2)); }},
      {[](Var x) { return pow(x, 3); }, [](Var x) { return pow(x, full_like(x.value(), 3)); }}};
  for (int order = 1; order <= 5; ++order) {
    for (const Function& f : ways[0]) expect(f, {0}, order, {order == 2 ? 2.0 : 0});
    for (const Function& f : ways[1]) expect(f, {0}, order, {order == 3 ? 6.0 : 0});
  }
  expect([](Var x) { return pow(x, 0); }, {0}, 2, {0});
  expect([](Var x) { return pow(x, 10); }, {0, -1}, 3, {0, -720});
  expect([](Var x) { return pow(x, 2.5); }, {0, 4}, 2, {0, 7.5});
  expect([](Var x) { return pow(0, x); }, {2}, 2, {0});
  // The mixed derivative at an exponent of 0 is 1 / base, although the slope in the base is 0.
  expect([](Var t) { return pow(4 + t, t); }, {0}, 2, {0.5 + std::pow(std::log(4.0), 2)});
}

TEST_CASE("every mode has backprop's slopes at the kinks") {
  const Values kinks{-3, -2.5, -1, 0, 1, 2.5, 3, 6, nan};
  const std::vector<Function> functions{relu,
                                        abs,
                                        hard_sigmoid,
                                        hard_tanh,
                                        hard_swish,
                                        hard_swish_mobilenet,
                                        plain_elu,
                                        [](Var x) { return relu_k(x); },
                                        [](Var x) { return clamp(x, -1, 3); },
                                        [](Var x) { return leaky_relu(x); },
                                        [](Var x) { return mish(x, 1); }};
  for (const Function& f : functions) {
    const Values slopes = value_and_slope(f, tensor(kinks)).second;
    for_each_mix(f, tensor(kinks), 1,
                 [&](const Tensor& got) { CHECK(distance(got, tensor(slopes)) == 0); });
  }
  expect(hard_swish, {-3, -2.5, 2.5, 3}, 2, {0, 0.4, 0.4, 0});
  expect([](Var x) { return mish(x, 1); }, {1}, 2, {0});
  expect([](Var x) { return hypot(x, x) + atan2(x, x); }, {0}, 1, {0});
  expect([](Var x) { return logaddexp(x, x); }, {-inf, inf}, 1, {1, 1});
}

}  // namespace autodiff::test
