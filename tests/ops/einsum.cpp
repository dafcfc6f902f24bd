#include "autodiff/ops/einsum.hpp"

#include <map>

#include "autodiff/ops/arithmetic.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using Sizes = std::map<char, Index>;

/// The row-major position that the labels' values pick. An axis of size 1 broadcasts.
Index position_in(const Shape& shape, const std::string& labels, const Sizes& at) {
  Index position = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    position = position * shape[axis] + at.at(labels[axis]) % shape[axis];
  }
  return position;
}

Tensor by_loops(const std::vector<std::string>& inputs, const std::string& output,
                const std::vector<Var>& operands) {
  Sizes sizes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (int axis = 0; axis < operands[i].rank(); ++axis) {
      Index& size = sizes.emplace(inputs[i][axis], 1).first->second;
      if (size == 1) size = operands[i].shape(axis);
    }
  }
  std::vector<Index> shape;
  for (const char label : output) shape.push_back(sizes.at(label));
  Tensor result = zeros(Shape(shape), DType::f64);
  Index count = 1;
  for (const auto& [label, size] : sizes) count *= size;
  for (Index step = 0; step < count; ++step) {
    Sizes at;
    Index rest = step;
    for (const auto& [label, size] : sizes) at[label] = std::exchange(rest, rest / size) % size;
    double product = 1;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      product *=
          operands[i].value().values<double>()[position_in(operands[i].shape(), inputs[i], at)];
    }
    result.write<double>()[position_in(result.shape(), output, at)] += product;
  }
  return result;
}

}  // namespace

TEST_CASE("random einsums give what plain loops do") {
  Rng rng(0);
  Draw draw;
  for (int trial = 0; trial < 600; ++trial) {
    // X and Y are the axes of "...", which come last in it.
    const std::string letters = "abcde", unnamed = "XY";
    Sizes sizes;
    for (const char label : letters + unnamed)
      sizes[label] = rng.below(40) == 0 ? 0 : 2 + rng.below(2);
    std::vector<std::string> inputs(1 + rng.below(4));
    std::vector<Var> operands;
    std::string equation, all;
    for (std::string& labels : inputs) {
      for (Index count = rng.below(5); count > 0; --count) labels += letters[rng.below(5)];
      std::string written = labels;
      if (rng.below(3) == 0) {
        const Index place = rng.below(std::ssize(labels) + 1);
        written.insert(place, "...");
        labels.insert(place, unnamed.substr(rng.below(3)));
      }
      Sizes own = sizes;
      for (auto& [label, size] : own) size = rng.below(8) == 0 ? 1 : size;
      std::vector<Index> shape;
      for (const char label : labels) shape.push_back(own[label]);
      operands.emplace_back(draw(Shape(shape)));
      equation += (&labels == inputs.data() ? "" : ", ") + written;
      all += labels;
    }

    const bool is_explicit = rng.below(3) != 0;
    std::string output, broadcast;
    for (const char label : unnamed) broadcast.append(std::ranges::count(all, label) > 0, label);
    for (const char label : letters) {
      const Index count = std::ranges::count(all, label);
      if (!is_explicit && count == 1) output += label;
      if (is_explicit && count > 0 && rng.below(2) == 0) {
        output.insert(rng.below(std::ssize(output) + 1), 1, label);
      }
    }
    const Index place = is_explicit ? rng.below(std::ssize(output) + 1) : 0;
    const bool keeps_unnamed = !is_explicit || rng.below(4) != 0;
    if (is_explicit)
      equation += "->" + std::string(output).insert(place, keeps_unnamed ? "..." : "");
    if (keeps_unnamed) output.insert(place, broadcast);

    CAPTURE(trial, equation);
    CHECK(distance(einsum(equation, operands).value(), by_loops(inputs, output, operands)) < 1e-12);
  }
}

TEST_CASE("einsum takes the cheap order") {
  // From left to right, each would need a matrix of 4 terabytes.
  const Index n = 1 << 20;
  const Tensor tall = ones({n, 2}), vector = ones({n});
  CHECK(values(einsum("ik,jk,j->i", tall, tall, vector).value()) == Values(n, 2.0 * n));
  CHECK(einsum("i,j,ik,jk", vector, vector, tall, tall).item() == 2.0 * n * n);
}

TEST_CASE("einsum orders capitals first, promotes masks, and keeps a ragged batch's rows") {
  const Tensor a = tensor({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}});
  CHECK(einsum("aB", a).shape() == Shape{3, 2});
  CHECK(values(einsum("ij,ij->i", a, a > 2).value()) == Values{3, 15});

  const Layout layout{1, 1};
  CHECK(einsum("kj,ij->ik", a, Ragged(a, layout)).layout() == layout);
  CHECK_FALSE(einsum("ij,kj->ki", Ragged(a, layout), a).layout().defined());
}

TEST_CASE("dot, outer, trace, cross and kron give NumPy's values") {
  const Tensor x = tensor({1.0, 2.0, 3.0}), y = tensor({4.0, 5.0, 7.0});
  const Tensor a = tensor({{1.0, 2.0}, {3.0, 4.0}});
  CHECK(dot(x, y).item() == 35);
  CHECK(values(dot(scalar(2.0), x).value()) == Values{2, 4, 6});
  const Tensor stack = arange(0, 8, 1, DType::f64).reshape({2, 2, 2});
  CHECK(same_bits(dot(a, stack).value(), tensor({4., 7., 16., 19., 8., 15., 36., 43.}, {2, 2, 2})));
  CHECK(
      same_bits(outer(tensor({1, 2}), tensor({3, 4, 5})).value(), tensor({{3, 4, 5}, {6, 8, 10}})));
  CHECK(trace(a).item() == 5);
  CHECK(values(trace(stack, -1).value()) == Values{2, 6});
  CHECK(values(cross(x, y).value()) == Values{-1, 5, -3});
  CHECK(values(cross(x.reshape({3, 1}), y.reshape({3, 1}), 0).value()) == Values{-1, 5, -3});
  CHECK(same_bits(kron(a, tensor({1.0, 10.0})).value(),
                  tensor({{1.0, 10.0, 2.0, 20.0}, {3.0, 30.0, 4.0, 40.0}})));
}

}  // namespace autodiff::test
