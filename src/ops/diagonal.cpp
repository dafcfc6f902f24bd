#include "autodiff/ops/diagonal.hpp"

#include <algorithm>

#include "autodiff/ops/arithmetic.hpp"
#include "ops/block.hpp"
#include "ops/composition.hpp"

namespace autodiff {
namespace {

void require_matrices(const Shape& x) {
  if (x.rank() < 2) fail<ShapeError>("x is {} but must have at least two axes", x);
}

/// Every diagonal beyond the matrix is as empty as the first such, and that one cannot overflow.
Index bounded_offset(Index offset, Index rows, Index columns) {
  return std::clamp(offset, -rows, columns);
}

/// The other axes in their order, and then the diagonal.
Block diagonal_block(const Shape& x, Index offset, int row_axis, int column_axis) {
  const AxisSet of_matrix = axis_set(x, {row_axis, column_axis});
  const PerAxis steps = strides_of(x).steps;
  std::vector<Index> sizes;
  Strides strides;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (of_matrix[axis]) continue;
    strides.steps[sizes.size()] = steps[axis];
    sizes.push_back(x[axis]);
  }
  offset = bounded_offset(offset, x[row_axis], x[column_axis]);
  const Index first_row = std::max<Index>(-offset, 0);
  const Index first_column = std::max<Index>(offset, 0);
  const Index down = steps[x.resolve(row_axis)];
  const Index right = steps[x.resolve(column_axis)];
  strides.offset = first_row * down + first_column * right;
  strides.steps[sizes.size()] = down + right;
  sizes.push_back(std::min(x[row_axis] - first_row, x[column_axis] - first_column));
  return {Shape(sizes), strides};
}

Var triangle(std::string_view name, const Var& x, Index offset, bool lower) {
  return with_context(name, [&] {
    require_matrices(x.shape());
    const Index rows = x.shape(-2);
    const Index columns = x.shape(-1);
    offset = bounded_offset(offset, rows, columns);
    Tensor kept = zeros({rows, columns}, DType::boolean);
    for (Index row = 0; row < rows; ++row) {
      const auto cells = kept.write<bool>();
      const Index edge = std::clamp<Index>(row + offset + (lower ? 1 : 0), 0, columns);
      bool* first = cells.data() + row * columns;
      std::fill(first + (lower ? 0 : edge), first + (lower ? edge : columns), true);
    }
    return where(kept.to(x.device()), x, 0);
  });
}

}  // namespace

Var tril(const Var& x, Index offset) { return triangle("tril", x, offset, true); }

Var triu(const Var& x, Index offset) { return triangle("triu", x, offset, false); }

Var diagonal(const Var& x, Index offset, int row_axis, int column_axis) {
  return with_context("diagonal", [&] {
    require_matrices(x.shape());
    const bool same_rows = !axis_set(x.shape(), {row_axis, column_axis})[0];
    return gather_block("diagonal", x, diagonal_block(x.shape(), offset, row_axis, column_axis),
                        same_rows);
  });
}

Var diag_embed(const Var& x, Index offset) {
  return with_context("diag_embed", [&] {
    const Index side = x.shape(-1) + std::abs(capped(offset));
    std::vector<Index> sizes = sizes_of(x.shape().with(-1, side));
    sizes.push_back(side);
    const Shape shape(sizes);
    return scatter_block("diag_embed", x, diagonal_block(shape, offset, -2, -1), shape,
                         x.rank() > 1);
  });
}

Var diag(const Var& x, Index offset) {
  return with_context("diag", [&] {
    if (x.rank() != 1 && x.rank() != 2) {
      fail<ShapeError>("x is {} but must be a vector or a matrix", x.shape());
    }
    return x.rank() == 1 ? diag_embed(x, offset) : diagonal(x, offset);
  });
}

}  // namespace autodiff
