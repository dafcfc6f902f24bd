#pragma once

#include "autodiff/core/into.hpp"
#include "kernels/backend.hpp"
#include "kernels/strides.hpp"

namespace autodiff {

enum class Extreme { max, min };

struct ReduceKernels : KernelFamily {
  static const ReduceKernels& host();

  /// Sums x (real or 64-bit integers) over the axes along which y broadcasts to it. A real sum is
  /// then divided by `divisor`.
  virtual void sum(const Tensor& x, double divisor, Into y) const = 0;

  /// The first extreme or NaN along the middle axis, which is not empty, and its int64 position
  /// unless `positions` is undefined.
  virtual void extreme(Extreme which, const Tensor& x, Around sizes, Tensor& values,
                       Tensor& positions) const = 0;

  /// Adds dy to dx at those positions.
  virtual void add_at(const Tensor& dy, const Tensor& positions, Around sizes,
                      Tensor& dx) const = 0;
};

}  // namespace autodiff
