#include "autodiff/ops/activation.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

using Function = std::function<Var(const Var&)>;

Call on_first(const Function& function) {
  return [=](Inputs in) { return function(in[0]); };
}

const Family family("activation", [](Samples& s) {
  s.order = 3;
  const auto accept_between = [&](const std::string& name, const Function& f, double low,
                                  double high) {
    s.accept({name, on_first(f), {s.draw.between({3, 2, 7}, low, high)}});
    s.accept({name + ", a scalar", on_first(f), {s.draw.between({}, low, high)}});
    s.accept({name + ", empty", on_first(f), {s.draw({0, 3})}});
  };
  const auto add_between = [&](const std::string& name, const Function& f, double low,
                               double high) {
    accept_between(name, f, low, high);
    s.reject({"x must be float32 or float64, not int32", on_first(f), {tensor({1, 2})}});
  };
  const auto add = [&](const std::string& name, const Function& f) { add_between(name, f, -7, 7); };

  const auto add_with_integers = [&](const std::string& name, const Function& f) {
    accept_between(name, f, -7, 7);
    s.accept({name + " of integers", on_first(f), {tensor({-5, 0, 2, 9})}});
    s.reject({"x must be float32 or float64, not bool", on_first(f), {tensor({true})}});
  };

  add_with_integers("abs", abs);
  add_with_integers("clamp", [](Var x) { return clamp(x, -2, 3); });
  add_with_integers("clamp, one side", [](Var x) { return clamp(x, 1, inf); });
  add("clipped_linear", [](Var x) { return clipped_linear(x, {-0.5, 0.25, -1, 1.75}); });
  add("cos", cos);
  add("dish", dish);
  add("dsigmoid", dsigmoid);
  add("dtanh", dtanh);
  add("elu", [](Var x) { return elu(x, 1.5); });
  add("erf", erf);
  add("exp", exp);
  add("gelu", gelu);
  add("gelu_approx", gelu_approx);
  add("hard_sigmoid", hard_sigmoid);
  add("hard_swish", hard_swish);
  add("hard_swish_mobilenet", hard_swish_mobilenet);
  add("hard_tanh", hard_tanh);
  add("leaky_relu", [](Var x) { return leaky_relu(x, 0.2); });
  add_between("log", log, 0.05, 9);
  add("log_sigmoid", log_sigmoid);
  add("mish", [](Var x) { return mish(x); });
  add("mish, low threshold", [](Var x) { return mish(x, 2); });
  add("relu", relu);
  add("relu_k", [](Var x) { return relu_k(x, 4); });
  add("sechsq", sechsq);
  add("sigmoid", sigmoid);
  add("sin", sin);
  add("softplus", softplus);
  add_between("sqrt", sqrt, 0.05, 9);
  add("swish", swish);
  add("tanh", tanh);
  for (const double exponent : {0.0, 1.0, 2.0, 3.0, 4.0, 5.0, -2.0, 11.0, 0.5, -1.5, 0.3}) {
    const auto power = [=](Var x) { return pow(x, exponent); };
    const std::string name = "pow " + std::to_string(exponent);
    accept_between(name, power, 0.3, 2);
    if (std::floor(exponent) == exponent) accept_between(name + ", negative", power, -2, -0.3);
  }

  // All activations share one pair of loops.
  s.accept({"threaded, slope from x", on_first(swish), {s.ragged({100, 0, 73}, 101)}});
  s.accept({"threaded, slope from y", on_first(tanh), {s.draw({17001})}});

  // But for gelu, which takes its slope in the forward pass.
  s.accept({"gelu, threaded", on_first(gelu), {s.ragged({100, 0, 73}, 101)}, [](Inputs in) {
              return 0.5 * in[0] * (1 + erf(in[0] * std::sqrt(0.5)));
            }});

  const auto reject = [&](const std::string& message, const Function& f) {
    s.reject({message, on_first(f), {s.draw({2})}});
  };
  reject("clamp: the bounds [2, 1] hold no number", [](Var x) { return clamp(x, 2, 1); });
  reject("clamp: the bounds [nan, 1]", [](Var x) { return clamp(x, nan, 1); });
  reject("relu_k: the bounds [0, -1]", [](Var x) { return relu_k(x, -1); });
  reject("the slope must be finite", [](Var x) { return clipped_linear(x, {.slope = inf}); });
  reject("the offset must be finite", [](Var x) { return clipped_linear(x, {.offset = nan}); });
  reject("pow: the exponent must be finite", [](Var x) { return pow(x, inf); });
  reject("elu: alpha must be finite", [](Var x) { return elu(x, nan); });
  reject("leaky_relu: the slope must be finite", [](Var x) { return leaky_relu(x, inf); });
  s.reject({"clamp: the bound 0.5 does not fit int32",
            [](Inputs in) { return clamp(in[0], 0.5, 2); },
            {tensor({1})}});
  reject("mish: the threshold is NaN", [](Var x) { return mish(x, nan); });
});

}  // namespace
}  // namespace autodiff::test
