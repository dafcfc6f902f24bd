#include "ops/broadcast.hpp"

#include "autodiff/ops/reduce.hpp"
#include "kernels/accumulate.hpp"
#include "kernels/reduce.hpp"
#include "ops/block.hpp"

namespace autodiff {

Shape broadcast_shape(const Check& check, const Shape& a, const Shape& b) {
  if (b.rank() == 0 || a == b) return a;
  const int rank = std::max(a.rank(), b.rank());
  PerAxis sizes{};
  for (int back = 1; back <= rank; ++back) {
    const Index in_a = back <= a.rank() ? a[-back] : 1;
    const Index in_b = back <= b.rank() ? b[-back] : 1;
    if (in_a != in_b && in_a != 1 && in_b != 1) {
      check.fail<ShapeError>("shapes {} and {} do not broadcast", a, b);
    }
    sizes[rank - back] = in_a == 1 ? in_b : in_a;
  }
  return Shape(std::span(sizes).first(rank));
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  if (from.rank() > to.rank()) return false;
  for (int back = 1; back <= from.rank(); ++back) {
    if (from[-back] != 1 && from[-back] != to[-back]) return false;
  }
  return true;
}

Var broadcast_to(const Var& x, const Shape& shape) {
  const Check check("broadcast_to");
  check.defined("x", x.value());
  if (x.shape() == shape) return x;
  if (!broadcasts_to(x.shape(), shape)) {
    check.fail<ShapeError>("{} does not broadcast to {}", x.shape(), shape);
  }
  const bool same_rows = x.rank() == shape.rank() && x.shape(0) == shape[0];
  return gather_block("broadcast_to", x, {shape, strides_of(x.shape(), shape.rank())}, same_rows);
}

Var sum_to(const Var& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  std::vector<int> axes;
  for (int back = 1; back <= x.rank(); ++back) {
    if (x.shape(-back) != (back <= shape.rank() ? shape[-back] : 1)) axes.push_back(-back);
  }
  return reshape(axes.empty() ? x : sum(x, axes), shape);
}

void sum_back(const Tensor& gradient, Into destination, bool negate) {
  if (!destination) return;
  const Tensor& target = *destination.tensor;
  const double sign = negate ? -1 : 1;
  if (target.size() == gradient.size()) {
    return kernels<AccumulateKernels>(gradient.device())
        .accumulate(gradient.reshape(target.shape()), sign, destination);
  }
  kernels<ReduceKernels>(gradient.device()).sum(gradient, sign, destination);
}

void keep_layout_of_rows(Forward& call, std::initializer_list<const Tensor*> inputs,
                         const Tensor& y) {
  call.drop_layout();
  if (y.rank() == 0) return;
  std::size_t number = 0;
  for (const Tensor* x : inputs) {
    if (x->rank() == y.rank() && x->shape(0) == y.shape(0)) call.keep_layout(number);
    ++number;
  }
}

}  // namespace autodiff
