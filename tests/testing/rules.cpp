// Users' ops with each kind of rule, and the checker on right and wrong ones.

#include "autodiff/autodiff.hpp"
#include "autodiff/testing/catch2.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

struct Cube {
  static constexpr std::string_view name = "cube";
  static Tensor forward(Forward& /*call*/, const Tensor& x) { return x * x * x; }
};

struct CubeWithBackprop {
  static constexpr std::string_view name = "cube";
  Saved saved;

  Tensor forward(Forward& call, const Tensor& x) {
    saved = call.save(x);
    return x * x * x;
  }
  void backprop(Backward& call, const Tensor& dy) const {
    call.add_grad(0, 3 * dy * *saved * *saved);
  }
};

template <class Base>
struct ByDerivative : Base {
  static constexpr auto rule = Rule::elementwise;
  static Var derivative(const Var& x, const Var& /*y*/) { return 3 * x * x; }
};

template <class Base>
struct ByTangent : Base {
  static constexpr auto rule = Rule::by_hand;
  static Var tangent(const Tangents& call) {
    return call.tangent() * 3 * call.output() / call.input();
  }
};

template <class Base>
struct ByAdjoint : Base {
  static constexpr auto rule = Rule::by_hand;
  static void adjoint(Adjoints& call, const Var& dy) {
    call.add_grad(0, 3 * dy * call.input() * call.input());
  }
};

template <class Base>
struct ByReference : Base {
  static constexpr auto rule = Rule::reference;
  static Var reference(const Var& x) { return x * x * x; }
};

struct Tripled {
  static constexpr std::string_view name = "tripled";
  static constexpr auto rule = Rule::linear;
  static Tensor forward(Forward& /*call*/, const Tensor& x) { return 3 * x; }
  static void backprop(Backward& call, const Tensor& dy) { call.add_grad(0, 3 * dy); }
};

/// Names that are not reserved mean nothing without a `Rule`.
struct WithOwnNames : CubeWithBackprop {
  int rule = 0;
  bool linear = true;
  static Var derivative(const Var& x, const Var& /*y*/) { return x; }
  static double reference() { return 0; }
};

struct UnnamedRule : Cube {
  static Var derivative(const Var& x, const Var& /*y*/) { return 3 * x * x; }
};

struct WrongTangent : ByAdjoint<CubeWithBackprop> {
  static Var tangent(const Tangents& call) {
    return call.tangent() * 3.001 * call.input() * call.input();
  }
};

struct WrongAdjoint : ByTangent<CubeWithBackprop> {
  static void adjoint(Adjoints& call, const Var& dy) { call.add_grad(0, 3 * dy * call.input()); }
};

/// Right in value, but with a factor that counts as a constant.
struct SavedInRule : ByDerivative<CubeWithBackprop> {
  [[nodiscard]] Var derivative(const Var& x, const Var& /*y*/) const { return 3 * x * *saved; }
};

struct ConstantArriving : ByTangent<CubeWithBackprop> {
  static void adjoint(Adjoints& call, const Var& dy) {
    call.add_grad(0, 3 * dy.value() * call.input() * call.input());
  }
};

struct WrongAtThirdOrder : ByDerivative<Cube> {
  static Var derivative(const Var& x, const Var& /*y*/) {
    const Var fixed = detach(x);
    return 3 * fixed * fixed + 6 * fixed * (x - fixed);
  }
};

template <class Op>
Var applied(const Var& x) {
  return apply(Op{}, x);
}

template <class Op>
GradientReport checked(int order) {
  return check_gradients(applied<Op>, {tensor({0.5, -2.0, 1.25})}, {.order = order});
}

}  // namespace

TEMPLATE_TEST_CASE("one rule gives a user's op every derivative", "", ByDerivative<Cube>,
                   ByDerivative<CubeWithBackprop>, ByTangent<Cube>, ByAdjoint<Cube>,
                   ByReference<Cube>, ByReference<CubeWithBackprop>) {
  const auto f = applied<TestType>;
  CHECK(grad(f)(scalar(2.0)).item() == 12);
  CHECK(jvp(grad(f), scalar(2.0), scalar(1.0)).second.item() == Catch::Approx(12));
  CHECK(grad(hessian(f))(scalar(2.0)).item() == Catch::Approx(6));
  CHECK_THAT(checked<TestType>(3), GradientsAgree());
}

TEST_CASE("a linear op needs only to say so") {
  const auto f = [](Var x) { return applied<Tripled>(x * x) * applied<Tripled>(x); };
  CHECK(grad(grad(grad(f)))(scalar(2.0)).item() == 54);
  CHECK_THAT(check_gradients(f, {tensor({0.5, 2.0})}, {.order = 3}), GradientsAgree());
}

TEMPLATE_TEST_CASE("an op without a rule has gradients, and names itself when asked for more", "",
                   CubeWithBackprop, WithOwnNames) {
  const auto f = applied<TestType>;
  const Tensor x = scalar(2.0);
  const auto message = "cube: it has a backprop but no rule";
  CHECK_FAILS(jvp(f, x, x), StateError, message);
  CHECK_FAILS(hessian(f)(x), StateError, message);
  CHECK_FAILS(checked<TestType>(2), StateError, message);
  CHECK_THAT(checked<TestType>(1), GradientsAgree());
  CHECK_FALSE(checked<TestType>(1).rules_checked);

  const auto tall = [&](Var y) { return f(y) * tensor({1.0, 2.0, 3.0}); };
  CHECK(values(jacobian(tall)(x)) == Values{12, 24, 36});
  // Nothing differentiates its backprop here.
  const auto beside = [&](Var w) { return grad([&](Var y) { return f(y) + w * y * y; })(x); };
  CHECK(value_and_grad(beside)(x)[0].item() == 20);
  CHECK(grad(beside)(x).item() == 4);
}

TEST_CASE("a rule that is not named is refused") {
  CHECK_FAILS(grad(applied<UnnamedRule>)(scalar(2.0)), StateError, "does not name its rule");
}

TEST_CASE("the checker finds a wrong rule, at its order") {
  const auto culprit = [](const GradientReport& report) {
    return report.failures.empty() ? "none" : report.failures[0].method;
  };
  CHECK(culprit(checked<WrongTangent>(1)) == "jvp");
  CHECK(culprit(checked<WrongAdjoint>(1)) == "vjp");
  CHECK(culprit(checked<SavedInRule>(1)) == "none");
  CHECK(culprit(checked<SavedInRule>(2)) == "backward of vjp");
  CHECK(culprit(checked<ConstantArriving>(2)) == "backward of vjp");
  CHECK(culprit(checked<WrongAtThirdOrder>(2)) == "none");
  CHECK(culprit(checked<WrongAtThirdOrder>(3)) == "backward of vjp of vjp");
  CHECK_FAILS(checked<Tripled>(0), ValueError, "the order must be from 1 to 8");
}

TEST_CASE("the checker takes a model to the second order") {
  const Model model =
      chain(Linear({.out = 3}), Activation("Tanh", [](const Var& x) { return tanh(x); }),
            Dropout(0.3), LayerNorm(), Linear({.out = 2}));
  model.initialize({.input_width = 2});
  const GradientReport report = check_gradients(model, Draw(1)({4, 2}), {.order = 2});
  CHECK_THAT(report, GradientsAgree());
  CHECK(report.rules_checked);
  CHECK_FALSE(model.parameters()[0].has_grad());
}

}  // namespace autodiff::test
