#include "ops/composition.hpp"

#include <algorithm>

#include "autodiff/ops/rearrange.hpp"
#include "ops/promotion.hpp"

namespace autodiff {

Var in_type_of(std::string_view op, const Var& x, const Operand& values) {
  const Operand target(x);
  Var converted = detail::OperandAccess::vars(op, Use::selection, target, values).second;
  Check(op).same_type("the value", converted.value(), x.value());
  return converted;
}

AxisSet axis_set(const Shape& shape, const Axes& axes) {
  if (!axes.listed) return (1U << shape.rank()) - 1;
  AxisSet named;
  for (const int axis : *axes.listed) {
    if (named[shape.resolve(axis)]) fail<ShapeError>("axis {} is named twice", axis);
    named.set(shape.resolve(axis));
  }
  return named;
}

// The reduced axes join the first of them, so that neighbours need no copy.
Merged::Merged(const Var& x, const Axes& axes, const ReduceOptions& options) {
  const AxisSet reduces = axis_set(x.shape(), axes);
  while (axis < x.rank() && !reduces[axis]) ++axis;
  std::vector<int> order;
  std::vector<Index> sizes;
  std::vector<Index> remaining;
  Index count = 1;
  for (int k = 0; k < x.rank(); ++k) {
    order.push_back(k);
    if (reduces[k]) count *= x.shape(k);
    if (!reduces[k]) sizes.push_back(x.shape(k));
    if (!reduces[k] || options.keepdims) remaining.push_back(reduces[k] ? 1 : x.shape(k));
  }
  std::stable_partition(order.begin() + axis, order.end(), [&](int k) { return reduces[k]; });
  sizes.insert(sizes.begin() + axis, count);
  lines = reshape(std::ranges::is_sorted(order) ? x : transpose(x, order), sizes);
  result = Shape(remaining);
}

}  // namespace autodiff
