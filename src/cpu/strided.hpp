#pragma once

// The general cases of reordering, broadcasting and summing, in xtensor. They share one source
// file, and take collapsed axes, because xtensor is slow to compile.

#include "autodiff/core/into.hpp"
#include "kernels/strides.hpp"

namespace autodiff {

/// Copies or adds along a walk that is not empty, from its first tensor to its second.
void copy_strided(const Walk& walk, const Tensor& source, Into destination);

/// x, repeated to fill `shape`. It is returned as it is if it has that many elements, or just one.
Tensor broadcast_unless_scalar(const Tensor& x, const Shape& shape);

/// The flat sums of x, whose sizes are the walk's, over the axes on which the walk's second tensor
/// stands still. Reals give float64; 64-bit integers keep their type.
Tensor sum_strided(const Walk& walk, const Tensor& x);

}  // namespace autodiff
