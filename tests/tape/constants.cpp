// A gradient that the program asks for is never silently dropped.

#include "autodiff/autodiff.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

struct Twice {
  static constexpr std::string_view name = "twice";
  static Tensor forward(Forward& /*call*/, const Tensor& x) { return 2 * x; }
};

struct WithBackward : Twice {
  void backward(Backward& call, const Tensor& dy) const { call.add_grad(0, 2 * dy); }
};

struct WithDirection : Twice {
  bool backward = false;
};

struct Misspelt {
  static constexpr std::string_view name = "square";
  Saved saved;

  Tensor forward(Forward& call, const Tensor& x) {
    saved = call.save(x);
    return x * x;
  }
};

struct Overloaded : Twice {
  static void backprop(Backward& call, const Tensor& dy) { call.add_grad(0, 2 * dy); }
  static void backprop(Backward& call, std::span<const Tensor> dy) { backprop(call, dy[0]); }
};

struct Generic : Twice {
  static void backprop(Backward& call, const auto& dy) { call.add_grad(0, 2 * dy); }
};

template <class Op>
double slope_of() {
  return grad([](Var x) { return apply(Op{}, x); })(scalar(1.0)).item();
}

Model ready_linear() {
  const Model model = Linear({.out = 1, .in = 1, .bias = false, .init = init::constant(3)});
  model.initialize({.dtype = DType::f64});
  return model;
}

}  // namespace

TEST_CASE("backward of a constant is refused, and the tape can still be used") {
  const Parameter w(ones({2})), frozen(ones({2}));
  frozen.freeze();
  Tape tape;
  const Var x = tape.input(ones({2}));
  const Var loss = sum(x * tape.parameter(w));
  for (const Var& constant : {sum(x * w.value()), sum(x * tape.parameter(frozen)), detach(loss)}) {
    CHECK_FAILS(tape.backward(constant), StateError, "the output is a constant");
  }
  CHECK_FAILS(tape.backward(std::span<const Seed>()), StateError, "the output is a constant");
  tape.backward(std::vector<Seed>{{x, ones({2})}, {loss, ones({})}});
  CHECK(values(w.grad()) == Values{1, 1});
}

TEST_CASE("an op that means to have a backprop has one, or is refused") {
  CHECK_FAILS(slope_of<WithBackward>(), StateError, "twice: it has a backward, but has no");
  CHECK_FAILS(slope_of<Misspelt>(), StateError, "square: it saves a tensor, but has no");
  CHECK(apply(Misspelt{}, scalar(3.0)).item() == 9);
  CHECK(slope_of<Overloaded>() == 2);
  CHECK(slope_of<Generic>() == 2);
  CHECK(slope_of<Twice>() == 0);
  CHECK(slope_of<WithDirection>() == 0);
}

TEST_CASE("grad of a model is refused while another tape could train that model") {
  const Model linear = ready_linear();
  const Model model = GENERATE(false, true) ? recompute(linear) : linear;
  if (!model.initialized()) model.initialize();
  const auto output = [&](Var z) { return sum(model(z)); };
  const Tensor x = tensor({{1.0}});
  CHECK(grad(output)(x).item() == 3);
  CHECK_FALSE(model.parameters()[0].has_grad());

  Tape tape;
  const Var loss = output(tape.input(x));
  CHECK_FAILS(grad(output)(x), StateError, "while another tape is recording");
  CHECK_FAILS(jacobian(output)(x), StateError, "while another tape is recording");
  CHECK(grad([](Var z) { return sum(z * z); })(x).item() == 2);
  model.freeze();
  CHECK(grad(output)(x).item() == 3);
  model.freeze(false);

  tape.backward(loss, {.retain = true});
  CHECK_THROWS_AS(grad(output)(x), StateError);
  tape.backward(loss);
  const Tape inference(Mode::infer);
  CHECK(grad(output)(x).item() == 3);
}

TEST_CASE("the refusal of a nested grad gives no advice that would make it zero") {
  const auto cube = [](Var x) { return x * x * x; };
  CHECK_THROWS_WITH(grad([&](Var x) { return Var(grad(cube)(x)); })(scalar(2.0)),
                    "grad: an argument is tracked by another tape, and one grad inside another "
                    "is not supported");
}

}  // namespace autodiff::test
