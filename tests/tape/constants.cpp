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

TEST_CASE("a result becomes a Tensor only if that loses no gradient") {
  Tensor t = tensor({1.0, 2.0});
  const Tensor before = t;
  const Tensor u = sum(t);
  CHECK(u.item() == 3);
  t -= 0.5 * t;
  t *= sum(t);
  CHECK(values(t) == Values{0.75, 1.5});
  CHECK(values(before) == Values{1, 2});

  Tape tape;
  const Var x = tape.variable(t);
  CHECK_FAILS(t = sum(x), StateError, "would lose its gradient");
  CHECK_FAILS(t += x, StateError, "would lose its gradient");
  CHECK_FAILS(Ops::relu(x * 2), StateError, "would lose its gradient");
  static_assert(!std::is_assignable_v<Var, Var> && !std::is_assignable_v<Tensor, Tensor>);
}

}  // namespace autodiff::test
