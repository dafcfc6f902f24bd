#pragma once

// The gather and the scatter that all ops on indices are made of.

#include "autodiff/ops/arithmetic.hpp"
#include "kernels/select.hpp"

namespace autodiff {

/// How an op reads its indices.
struct Picking {
  /// The shape of the picked elements. Throws ShapeError unless the indices fit x.
  [[nodiscard]] Shape shape(const Shape& x, const Shape& indices) const;

  [[nodiscard]] IndexRange range(const Shape& x) const { return {x[axis], from_end ? x[axis] : 0}; }

  /// The same elements as the kernels take them, for int64 indices.
  [[nodiscard]] Picks picks(const Shape& x, const Tensor& indices) const;

  std::string_view name;
  int axis;
  bool from_end = false;    ///< Whether negative indices count from the end, or are refused.
  bool broadcasts = false;  ///< Whether x and the indices do, or the indices may be shorter.
};

/// The picked elements of x.
Var gather_picked(const Picking& picking, const Var& x, const Var& indices);

/// x, with values written or added to the picked elements. They broadcast to the picked shape.
Var scatter_picked(const Picking& picking, Write write, const Var& x, const Var& indices,
                   const Operand& values);

/// Whole slices of x, for indices of any shape.
Var gather_slices(const Picking& picking, const Var& x, const Var& indices);

/// The slices of x where a mask over its first axes holds.
Var gather_masked(std::string_view name, const Var& x, const Var& mask);

}  // namespace autodiff
