// What the library keeps of a caller's tensor, a write through another handle does not change.

#include "autodiff/autodiff.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

/// 2a + 3b, whose backprop makes both gradients in one buffer.
struct OneBuffer {
  static constexpr std::string_view name = "one_buffer";

  static Tensor forward(Forward& /*call*/, const Tensor& a, const Tensor& b) {
    return 2 * a + 3 * b;
  }

  static void backprop(Backward& call, const Tensor& dy) {
    Tensor buffer = 2 * dy;
    call.add_grad(0, buffer);
    buffer.copy_from(3 * dy);
    call.add_grad(1, buffer);
    buffer.fill(nan);
  }
};

}  // namespace

TEST_CASE("a parameter owns its elements") {
  std::vector<double> memory{1, 1};
  const Tensor start = GENERATE(false, true) ? Tensor::borrow(memory.data(), {2}, DType::f64)
                                             : ones({2}, DType::f64);
  const Parameter stepped(start), twin(start), of_view(start.rows(0, 1)), of_value(stepped.value());
  SGD sgd({stepped}, {.rate = 1});
  stepped.add_grad(start);
  sgd.step();
  CHECK(values(stepped.value()) == Values{0, 0});
  for (const Tensor& other : {start, twin.value(), of_value.value()}) {
    CHECK(values(other) == Values{1, 1});
  }
  CHECK(of_view.value().item() == 1);
}

TEST_CASE("a tensor that nobody else has becomes a parameter without a copy") {
  Tensor start = ones({2});
  const float* elements = start.values<float>().data();
  const Parameter parameter(std::move(start));
  CHECK(parameter.value().values<float>().data() == elements);
}

TEST_CASE("a backprop may go on writing to a gradient that it has delivered") {
  const auto [da, db] =
      grad([](Var a, Var b) { return apply(OneBuffer{}, a, b); })(scalar(1.0), scalar(1.0));
  CHECK(da.item() == 2);
  CHECK(db.item() == 3);
  CHECK(grad([](Var a) { return apply(OneBuffer{}, a, a); })(scalar(1.0)).item() == 5);
}

TEST_CASE("a seed may be written to after backward") {
  Tape tape;
  const Var x = tape.variable(zeros({2}));
  Tensor seed = ones({2});
  tape.backward(x + 1, seed);
  seed.fill(7);
  CHECK(values(tape.grad(x)) == Values{1, 1});
}

}  // namespace autodiff::test
