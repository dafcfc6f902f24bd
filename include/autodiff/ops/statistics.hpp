#pragma once

// Spreads, norms and counts over axes.

#include "autodiff/ops/reduce.hpp"

namespace autodiff {

/// The divisor of a variance, and the shape of the result.
struct VarianceOptions {
  /// The sum of n squares is divided by n - correction, which must be positive. This is NumPy's
  /// `ddof`, with its default; PyTorch's default is 1.
  double correction = 0;
  bool keepdims = false;  ///< Keep each reduced axis, with size 1.
};

/// The variance (`var`) or standard deviation (`stddev`) of reals. A large mean costs no digits. Of
/// nothing, without a correction, it is 0. Where all elements are equal, the gradient is 0.
Var var(const Var& x, const Axes& axes = {}, const VarianceOptions& options = {});
Var stddev(const Var& x, const Axes& axes = {}, const VarianceOptions& options = {});

/// The middle one of the reals, or the mean of the middle two, as in NumPy. NaN propagates. A
/// reduced axis of size 0 throws ShapeError.
Var median(const Var& x, const Axes& axes = {}, const ReduceOptions& options = {});

/// The sum of |x|^p, to the power 1/p, for reals: `norm(x, 2, -1)` is each row's length. Several
/// axes count as one vector. p = infinity gives the largest |x|, -infinity the smallest, and 0 the
/// number that are not 0. The powers neither overflow nor underflow. The gradient of a 0 is 0.
Var norm(const Var& x, double p = 2, const Axes& axes = {}, const ReduceOptions& options = {});
Var norm(const Var& x, std::initializer_list<int> axes) = delete;  // p comes first

/// The int64 number of elements that are not 0, of any dtype. NaN is not 0.
Var count_nonzero(const Var& x, const Axes& axes = {}, const ReduceOptions& options = {});

/// Whether `any` element is not 0, or `all` are. Of nothing, `any` is false and `all` is true.
Var any(const Var& x, const Axes& axes = {}, const ReduceOptions& options = {});
Var all(const Var& x, const Axes& axes = {}, const ReduceOptions& options = {});

}  // namespace autodiff
