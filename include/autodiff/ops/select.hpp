#pragma once

// Reading and writing the elements that indices or masks pick, of any dtype. An op that writes
// gives a changed copy of the same dtype. Indices may have any integer type, and one out of range
// throws ValueError. As in their own libraries, negative indices count from the end in NumPy's
// `take_along_axis` and `put_along_axis`, and are out of range in PyTorch's ops, which take the
// axis before the indices.

#include "autodiff/ops/arithmetic.hpp"

namespace autodiff {

/// y[i][j] = x[i][indices[i][j]] for axis 1, and likewise for any other. The indices have the rank
/// of x. On the other axes, the two broadcast.
Var take_along_axis(const Var& x, const Var& indices, int axis = -1);

/// As `take_along_axis`, but the result has the shape of the indices: on the other axes they may be
/// shorter than x, whose rest is not read.
Var gather(const Var& x, int axis, const Var& indices);

/// x with `values` in the places that `take_along_axis` (`put_along_axis`) or `gather` (`scatter`)
/// would read. The values broadcast to the shape of that result. Of several for one place, the last
/// in row-major order stays, and only it gets a gradient.
Var put_along_axis(const Var& x, const Var& indices, const Operand& values, int axis = -1);
Var scatter(const Var& x, int axis, const Var& indices, const Operand& values);

/// As `scatter`, but adds all the values, in a fixed order. For reals and integers.
Var scatter_add(const Var& x, int axis, const Var& indices, const Operand& values);

/// The slices of x that the indices name along one axis. The indices' shape replaces that axis.
Var index_select(const Var& x, int axis, const Var& indices);

/// x with `values` added to the slices that a vector of indices names; repeats accumulate. The
/// values broadcast to the shape that `index_select` would give.
Var index_add(const Var& x, int axis, const Var& indices, const Operand& values);

/// Indices (...) as (..., classes): 1 at each index, and 0 elsewhere.
Var one_hot(const Var& indices, Index classes, DType dtype = DType::f32);

/// x with `value` where the bool mask holds. Both broadcast to the shape of x.
Var masked_fill(const Var& x, const Var& mask, const Operand& value);

/// The vector of the elements where the bool mask holds, in row-major order, once x and the mask
/// have broadcast. Its size depends on the mask, so it waits for a device.
Var masked_select(const Var& x, const Var& mask);

/// The int64 positions (N, rank) of the elements that are not 0, in row-major order. NaN is not 0.
/// It waits for a device. `unstack(nonzero(x), 1)` gives a vector for each axis.
Var nonzero(const Var& x);

}  // namespace autodiff
