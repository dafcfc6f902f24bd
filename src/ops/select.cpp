#include "autodiff/ops/select.hpp"

#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/shaping.hpp"
#include "ops/composition.hpp"
#include "ops/picking.hpp"

namespace autodiff {
namespace {

Picking as_in_numpy(std::string_view name, int axis) {
  return {.name = name, .axis = axis, .from_end = true, .broadcasts = true};
}

}  // namespace

Var take_along_axis(const Var& x, const Var& indices, int axis) {
  return gather_picked(as_in_numpy("take_along_axis", axis), x, indices);
}

Var gather(const Var& x, int axis, const Var& indices) {
  return gather_picked({"gather", axis}, x, indices);
}

Var put_along_axis(const Var& x, const Var& indices, const Operand& values, int axis) {
  return scatter_picked(as_in_numpy("put_along_axis", axis), Write::overwrite, x, indices, values);
}

Var scatter(const Var& x, int axis, const Var& indices, const Operand& values) {
  return scatter_picked({"scatter", axis}, Write::overwrite, x, indices, values);
}

Var scatter_add(const Var& x, int axis, const Var& indices, const Operand& values) {
  return scatter_picked({"scatter_add", axis}, Write::add, x, indices, values);
}

Var index_select(const Var& x, int axis, const Var& indices) {
  return gather_slices({"index_select", axis}, x, indices);
}

Var index_add(const Var& x, int axis, const Var& indices, const Operand& values) {
  const Picking picking{.name = "index_add", .axis = axis, .broadcasts = true};
  return with_context(picking.name, [&] {
    Check(picking.name).rank("the index", indices.value(), 1);
    std::vector<Index> sizes(x.rank(), 1);
    sizes[x.shape().resolve(axis)] = indices.shape(0);
    return scatter_picked(picking, Write::add, x, reshape(indices.with_layout({}), sizes), values);
  });
}

Var one_hot(const Var& indices, Index classes, DType dtype) {
  const Picking picking{"one_hot", -1};
  return with_context(picking.name, [&] {
    Check(picking.name).at_least("classes", classes, 0);
    const Var column = unsqueeze(indices, -1);
    const Tensor blank = zeros(column.shape().with(-1, classes), dtype, indices.device());
    return scatter_picked(picking, Write::overwrite, blank, column, 1);
  });
}

}  // namespace autodiff
