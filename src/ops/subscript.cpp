// `x[i]`, `x(i, j)` and `x[selection]`.

#include "ops/block.hpp"
#include "ops/picking.hpp"

namespace autodiff {

Var Var::at(std::initializer_list<Index> positions) const {
  const detail::Part part = detail::part_at(shape(), positions);
  Strides strides = strides_of(part.shape);
  strides.offset = part.offset;
  // One row cannot run from one sequence into another.
  return gather_block("index", *this, {part.shape, strides}, false).with_layout({});
}

Var Var::operator[](const Var& selection) const {
  if (selection.dtype() == DType::boolean) return gather_masked("index", *this, selection);
  return gather_slices({.name = "index", .axis = 0, .from_end = true}, *this, selection);
}

Tensor Tensor::operator[](const Tensor& selection) const {
  return detail::as_tensor(Var(*this)[selection]);
}

Var Tensor::operator[](const Var& selection) const { return Var(*this)[selection]; }

}  // namespace autodiff
