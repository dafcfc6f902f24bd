#pragma once

// What the ops that are made of other ops share.

#include <algorithm>
#include <bitset>
#include <vector>

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/reduce.hpp"
#include "core/context.hpp"
#include "ops/check.hpp"

namespace autodiff {

inline std::vector<Index> sizes_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

/// A number of elements to add to a size, cut down so that Shape refuses the sum, if it must,
/// before that can overflow.
inline Index capped(Index count) { return std::clamp(count, -(Index{1} << 57), Index{1} << 57); }

/// What an op puts into x, in the dtype of x. Throws TypeError if it needs a wider one.
Var in_type_of(std::string_view op, const Var& x, const Operand& values);

using AxisSet = std::bitset<Shape::max_rank>;

/// Throws ShapeError for an axis that the shape lacks, or that is named twice.
AxisSet axis_set(const Shape& shape, const Axes& axes);

/// The input of a reduction that works along one axis.
struct Merged {
  Merged(const Var& x, const Axes& axes, const ReduceOptions& options);

  Var lines;     ///< x, with the reduced axes merged into one.
  int axis = 0;  ///< That one.
  Shape result;
};

}  // namespace autodiff
