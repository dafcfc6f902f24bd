// Gradients that stay compact, or take dy's place, against the same program with neither.

#include <autodiff/autodiff.hpp>
#include <random>

#include "support/catch.hpp"

using namespace autodiff;

namespace {

/// Passes x on. Like any user's op it gets a full dy, and it hands on one that it still holds.
struct Fence {
  static constexpr std::string_view name = "fence";
  std::vector<Tensor>* held;
  Shape shape;

  Tensor forward(Forward& /*call*/, const Tensor& x) {
    shape = x.shape();
    return x;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    REQUIRE(dy.shape() == shape);
    held->push_back(dy);
    call.add_grad(0, dy);
  }
};

Var random_step(std::mt19937& random, const Var& a, const Var& b) {
  const int axis = static_cast<int>(random() % 3);
  switch (random() % 14) {
    case 0: return a + b;
    case 1: return a - b;
    case 2: return a * b;
    case 3: return a * a;
    case 4: return 0.5 * a;
    case 5: return 1 - a;
    case 6: return a / (2 + b * b);
    case 7: return maximum(a, b);
    case 8: return where(a > 0.1, a, b);
    case 9: return tanh(a);
    case 10: return a / 3;
    case 11: return gelu(a);
    case 12: return a.rank() < 3 ? a : 0.1 * sum(a, axis, {.keepdims = true});
    default: return a.rank() < 3 ? a : mean(a, {axis, (axis + 1) % 3}, {.keepdims = true});
  }
}

std::vector<Tensor> gradients(unsigned seed, bool fenced, int sweeps) {
  std::mt19937 random(seed);
  std::vector<Tensor> held;
  Tape tape;
  std::vector<Var> values;
  for (const Shape& shape : {Shape{3, 35, 31}, Shape{35, 31}, Shape{3, 35, 1}, Shape{31}}) {
    const Tensor positions = arange(0, static_cast<double>(shape.size()), 1, DType::f64);
    values.push_back(tape.variable(sin(positions * 1.7 + shape.size()).value().reshape(shape)));
  }
  for (int step = 0; step < 9; ++step) {
    const Var& a = random() % 2 == 0 ? values.back() : values[random() % values.size()];
    const Var y = random_step(random, a, values[random() % values.size()]);
    values.push_back(fenced ? apply(Fence{&held}, y) : y);
  }
  const Var total = sum(values.back());
  const Var loss = total + mean(values[4 + random() % 9]);
  for (int sweep = 0; sweep < sweeps; ++sweep) tape.backward(loss, {.retain = true});
  return {tape.grad(values[0]), tape.grad(values[1]), tape.grad(values[2]), tape.grad(values[3])};
}

}  // namespace

TEST_CASE("compact and in-place gradients are those of the plain sweep") {
  for (unsigned seed = 0; seed < 400; ++seed) {
    const auto lean = gradients(seed, false, 1 + static_cast<int>(seed % 2));
    const auto plain = gradients(seed, true, 1);
    INFO("seed " << seed);
    for (std::size_t i = 0; i < plain.size(); ++i) {
      REQUIRE(lean[i].shape() == plain[i].shape());
      const double scale = 1 + max(abs(plain[i])).value().item();
      CHECK(max(abs(lean[i] - plain[i])).value().item() <= 1e-11 * scale);
    }
  }
}

TEST_CASE("a backward pass leaves the caller's gradient as it was") {
  const Tensor seed = full({2000}, 3);
  Tape tape;
  const Var x = tape.variable(full({2000}, 2));
  tape.backward(reshape(1 - x * x, {2000}) + 1, seed);
  CHECK(seed.to_vector<double>() == std::vector<double>(2000, 3));
  CHECK(tape.grad(x).to_vector<double>() == std::vector<double>(2000, -12));
}

TEST_CASE("a long slice's gradient is zero around it") {
  const Tensor found =
      grad([](const Var& x) { return sum(slice(x, {.start = 2, .stop = -3})); })(ones({5000}));
  std::vector<double> expected(5000, 0);
  std::fill(expected.begin() + 2, expected.end() - 3, 1);
  CHECK(found.to_vector<double>() == expected);
}
