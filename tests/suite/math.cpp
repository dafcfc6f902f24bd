#include "autodiff/ops/math.hpp"

#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

void add_one_operand(Samples& s) {
  const auto add = [&](const std::string& name, const std::function<Var(const Var&)>& f,
                       double low = -3, double high = 3) {
    const Call call = [=](Inputs in) { return f(in[0]); };
    s.accept({name, call, {s.draw.between({3, 7}, low, high)}});
    s.accept({name + ", a scalar", call, {s.draw.between({}, low, high)}});
    s.accept({name + ", empty", call, {s.draw({0, 3})}});
    s.reject({name + ": x must be float32 or float64, not bool", call, {tensor({true})}});
  };
  add("acos", autodiff::acos, -0.9, 0.9);
  add("acosh", autodiff::acosh, 1.1, 9);
  add("asin", autodiff::asin, -0.9, 0.9);
  add("asinh", autodiff::asinh);
  add("atan", autodiff::atan);
  add("atanh", autodiff::atanh, -0.9, 0.9);
  add("ceil", autodiff::ceil);
  add("cosh", autodiff::cosh);
  add("digamma", digamma, 0.2, 14);
  add("digamma", digamma, -2.8, -2.2);
  add("erfc", autodiff::erfc);
  add("expm1", autodiff::expm1);
  add("floor", autodiff::floor);
  add("lgamma", autodiff::lgamma, 0.2, 14);
  add("log10", autodiff::log10, 0.1, 9);
  add("log1p", autodiff::log1p, -0.9, 9);
  add("log2", autodiff::log2, 0.1, 9);
  add(
      "polygamma", [](Var x) { return polygamma(2, x); }, 0.5, 20);
  add("round", autodiff::round);
  add("rsqrt", rsqrt, 0.1, 9);
  add("sign", sign);
  add("sinh", autodiff::sinh);
  add("tan", autodiff::tan, -1.3, 1.3);
  add("trunc", autodiff::trunc);

  s.accept({"threaded", [](Inputs in) { return asinh(in[0]); }, {s.ragged({100, 0, 73}, 101)}});
  s.accept({"square", [](Inputs in) { return square(in[0]); }, {s.draw({3, 5})}});
  s.accept({"nan_to_num", [](Inputs in) { return nan_to_num(in[0]); }, {s.draw({5})}});
  s.accept({"sign of integers", [](Inputs in) { return sign(in[0]); }, {tensor({-4, 0, 3})}});
  s.reject({"polygamma: the order must be from 0 to 170, not -1",
            [](Inputs in) { return polygamma(-1, in[0]); },
            {s.draw({2})}});
}

void add_two_operands(Samples& s) {
  using Function = Var (*)(const Operand&, const Operand&);
  const auto add = [&](const std::string& name, Function f, double low, double high) {
    const Call call = [=](Inputs in) { return f(in[0], in[1]); };
    const auto draw = [&](const Shape& shape) { return s.draw.between(shape, low, high); };
    s.accept({name, call, {draw({3, 7}), draw({3, 7})}});
    s.accept({name + ", broadcast", call, {draw({2, 1, 3}), draw({4, 1})}});
    s.accept({name + ", empty", call, {draw({0, 3}), draw({3})}});
    s.accept({name + " of a number", [=](Inputs in) { return f(1.75, in[0]); }, {draw({5})}});
    s.reject({name + ": shapes [2] and [3] do not broadcast", call, {draw({2}), draw({3})}});
    s.reject({name + ": b is float32", call, {draw({1}), tensor({1.0F})}});
  };
  add("atan2", atan2, -3, 3);
  add("floor_divide", floor_divide, 0.5, 4);
  add("hypot", hypot, -3, 3);
  add("logaddexp", logaddexp, -5, 5);
  add("pow", pow, 0.3, 2.5);
  add("remainder", remainder, 0.5, 4);
  s.accept({"hypot, threaded",
            [](Inputs in) { return hypot(in[0], in[1]); },
            {s.ragged({100, 0, 73}, 101), s.draw({101})}});
  s.accept({"logaddexp with 0",
            [](Inputs in) { return logaddexp(in[0], 0); },
            {s.draw({5})},
            [](Inputs in) { return softplus(in[0]); }});

  const Call divide = [](Inputs in) {
    return std::vector{floor_divide(in[0], in[1]), remainder(in[0], in[1])};
  };
  s.accept({"integer division", divide, {tensor({{7}, {-7}}), tensor({2, -2, -1, 7})}});
  const Call raise = [](Inputs in) { return pow(in[0], in[1]); };
  s.accept({"integer powers", raise, {tensor({{-3}, {0}}), tensor({0, 1, 5})}});
  s.reject({"pow: an integer has no negative powers", raise, {tensor({2}), tensor({-1})}});
  s.reject({"floor_divide: division by zero", divide, {tensor({1, 2}), tensor({1, 0})}});
}

void add_tests_of_values(Samples& s) {
  const Tensor x = tensor({nan, inf, -inf, 1.0});
  const auto add = [&](const std::string& name, const std::function<Var(const Var&)>& f) {
    s.accept({name, [=](Inputs in) { return f(in[0]); }, {s.draw({5})}});
    s.accept({name + " of integers", [=](Inputs in) { return f(in[0]); }, {tensor({1, 2})}});
  };
  add("isnan", autodiff::isnan);
  add("isinf", autodiff::isinf);
  add("isfinite", autodiff::isfinite);
  add("isclose", [](Var a) { return isclose(a, 1, {.atol = 0.5, .equal_nan = true}); });
  s.reject({"isclose: a tolerance must be finite and at least 0, not -1",
            [](Inputs in) { return isclose(in[0], 1, {.rtol = -1}); },
            {x}});
  s.reject({"isclose: shapes [4] and [3] do not broadcast",
            [](Inputs in) { return isclose(in[0], in[1]); },
            {x, s.draw({3})}});
}

const Family math_family("math", [](Samples& s) {
  s.order = 3;
  add_one_operand(s);
  add_two_operands(s);
  add_tests_of_values(s);
});

}  // namespace
}  // namespace autodiff::test
