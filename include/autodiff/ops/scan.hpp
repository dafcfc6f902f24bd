#pragma once

// Running sums and products. Reals are carried in float64. Integers and bool give int64, which
// wraps around, but uint64 stays as it is. No derivative divides by an element, so zeros are safe.

#include "autodiff/ops/reduce.hpp"

namespace autodiff {

/// The sum (`cumsum`) or product (`cumprod`) of each element and those before it along an axis.
Var cumsum(const Var& x, int axis = -1);
Var cumprod(const Var& x, int axis = -1);

/// The product over the axes. The product of nothing is 1.
Var prod(const Var& x, const Axes& axes = {}, const ReduceOptions& options = {});

}  // namespace autodiff
