// `x[i]`, `x(i, j)` and `x[selection]`.

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "ops/block.hpp"

namespace autodiff {

Var Var::at(std::initializer_list<Index> positions) const {
  const detail::Part part = detail::part_at(shape(), positions);
  Strides strides = strides_of(part.shape);
  strides.offset = part.offset;
  // One row cannot run from one sequence into another.
  return gather_block("index", *this, {part.shape, strides}, false).with_layout({});
}

Var Var::operator[](const Var& selection) const {
  return take(*this, where(selection < 0, selection + shape(0), selection));
}

Tensor Tensor::operator[](const Tensor& selection) const {
  return detail::as_tensor(Var(*this)[selection]);
}

}  // namespace autodiff
