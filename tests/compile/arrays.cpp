// Random programs of the ops that the compiler fuses, in shapes on both sides of each of its
// limits.

#include <random>

#include "autodiff/autodiff.hpp"
#include "core/allocator.hpp"
#include "support/catch.hpp"
#include "support/compiled.hpp"
#include "support/effort.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

/// Every value has the shape of x, or broadcasts to it.
class RandomProgram {
 public:
  RandomProgram(unsigned seed, const Var& x, const Var& y) : choices_(seed), pool_{x, y} {}

  std::vector<Var> run() {
    for (int count = 3 + below(25); count > 0; --count) pool_.push_back(step());
    return {pool_.back(), pick(), mean(sin(pick()))};
  }

 private:
  int below(Index count) { return static_cast<int>(choices_() % count); }

  Var pick() {
    const int first = below(std::ssize(pool_));
    return pool_[std::max(first, below(std::ssize(pool_)))];
  }

  Var step() {
    const Shape shape = pool_[0].shape();
    const Var a = pick(), b = pick(), c = pick();
    const Var whole = broadcast_to(a, shape);
    const int axis = below(3);
    const Index cut = below(shape[axis]);
    switch (below(23)) {
      case 0: return a + b;
      case 1: return 0.5 * (a - b);
      case 2: return tanh(a * b + c);
      case 3: return 1 - a * 0.5;
      case 4: return a / (2 + cos(b));
      case 5: return where(a > b, c, 0.25);
      case 6: return maximum(a, b + 0.123);
      case 7: return exp(-pow(a, 2));
      case 8: return mean(whole, axis, {.keepdims = true});
      case 9: return mean(a * b);
      case 10: return flip(whole, axis);
      case 11: return roll(whole, cut, axis);
      case 12: return reshape(transpose(whole, {2, 0, 1}), shape);
      case 13: return transpose(sin(transpose(whole)));
      case 14: return slice(whole, {.axis = axis, .start = cut, .stop = cut + 1});
      case 15:
        return concat({slice(whole, {.axis = axis, .stop = cut}) * 0.5,
                       slice(broadcast_to(b, shape), {.axis = axis, .start = cut})},
                      axis);
      case 16:
        return diff(concat({whole, slice(whole, {.axis = axis, .stop = 1})}, axis), 1, axis) / 2;
      case 17: return whole[0] * 1;
      case 18: return atan2(a, 3 + sin(b)) + log1p(b * b);
      case 19:
        return sin(matmul(whole, matmul(transpose(whole[0]), whole[0])) / (shape[1] * shape[2]));
      case 20: return cast(cast(a > 0, DType::f64), a.dtype()) * b;
      case 21: {
        const Var padded = pad(whole, {{1, 0}, {1, 1}, {0, 2}});
        const Var rows = slice(slice(padded, {.axis = 0, .start = 1}), {.axis = 1, .start = 2});
        return slice(rows, {.axis = 2, .start = 1, .stop = -1}) + mean(padded);
      }
      default: return softmax(whole, axis) + full(shape, 0.5, a.dtype());
    }
  }

  std::mt19937 choices_;
  std::vector<Var> pool_;
};

}  // namespace

TEST_CASE("random array programs and their derivatives give the same when compiled") {
  const RuntimeGuard guard;
  set_poison_new_blocks(true);
  const std::array<Shape, 7> shapes{
      {{1, 1, 1}, {2, 3, 4}, {5, 1, 7}, {4, 33, 9}, {3, 130, 17}, {40, 250, 3}, {9, 65, 70}}};
  const std::vector<std::string> sets = instruction_sets();
  for (unsigned seed = 0; seed < repeats(420, 15); ++seed) {
    set_instruction_set(sets[seed / 3 % sets.size()]);
    const Shape& shape = shapes[seed % repeats(7, 5)];
    const auto values_of = [=](const Var& x, const Var& y) {
      return RandomProgram(seed, x, y).run();
    };
    const auto loss = [&](const Var& x, const Var& y) {
      const std::vector<Var> all = values_of(x, y);
      return sum(sin(all[0])) + sum(all[1]) + all[2];
    };
    const auto plain = [&](const Var& x, const Var& y) -> std::vector<Var> {
      if (seed % 3 == 0) return values_of(x, y);
      const auto [dx, dy] = seed % 3 == 1 ? grad(loss)(x, y) : hvp(loss, {x, y}, {x, y});
      return {dx, dy};
    };
    const auto compiled = compile(plain);
    Draw draw(seed);
    compiled(draw(shape), draw(shape.with(1, 1)));
    const Tensor x = draw(shape), y = draw(shape.with(1, 1));
    CAPTURE(seed, compiled.explain());
    CHECK(is_replayed(compiled));
    const std::vector<Var> want = plain(x, y);
    set_threads(1);
    const std::vector<Tensor> got = compiled(x, y);
    set_threads(2);
    const std::vector<Tensor> again = compiled(x, y);
    for (std::size_t i = 0; i < want.size(); ++i) {
      CHECK(distance(got[i], want[i].value()) < 1e-9);
      CHECK(same_bits(got[i], again[i]));
    }
  }
  set_poison_new_blocks(false);
}

TEST_CASE("elementwise work is fused with its slices and its sum") {
  const auto compiled = compile(
      [](const Var& x) { return sum(exp(slice(x, {.start = 1}) - slice(x, {.stop = -1}))); });
  CHECK(compiled.explain() == "nothing has been traced\n");
  CHECK(compiled(ones({5000})).item<double>() == 4999);
  CHECK(compiled.explain() == "(float32 [5000]):\n  summing loop [4999]: sub, exp, sum\n");
}

TEST_CASE("a loop with more operands than the engine takes is split") {
  const auto plain = [](std::span<const Var> xs) {
    Var total = xs[0];
    for (const Var& x : xs.subspan(1)) total = sin(total) + x;
    return total;
  };
  Draw draw(1);
  std::vector<Var> xs(200);
  for (Var& x : xs) x = draw({3000});
  CHECK(same_bits(compile(plain)(xs).value(), plain(xs).value()));
}

TEST_CASE("simplifying keeps NaN, infinity and the sign of zero") {
  const auto plain = [](const Var& x) { return std::array{x * 0, x + 0, x - 1 * x, x * 1}; };
  const Tensor x = tensor({nan, inf, -0.0, 2.0});
  const auto got = compile(plain)(x);
  const auto want = plain(x);
  for (std::size_t i = 0; i < got.size(); ++i) {
    CHECK(distance(got[i], want[i].value()) == 0);
    CHECK(std::signbit(values(got[i])[2]) == std::signbit(values(want[i].value())[2]));
  }
}

}  // namespace autodiff::test
