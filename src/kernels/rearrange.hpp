#pragma once

#include "autodiff/core/into.hpp"
#include "kernels/backend.hpp"
#include "kernels/strides.hpp"

namespace autodiff {

struct RearrangeKernels : KernelFamily {
  static const RearrangeKernels& host();

  /// Copies a block of any dtype, or adds a real one. No two of its elements share a place in the
  /// destination, whose other elements stay as they are.
  virtual void copy(const Shape& block, const Tensor& source, const Strides& from, Into destination,
                    const Strides& to) const = 0;

  /// Row n of y is row indices[n] (int64) of x, or zeros if that is negative.
  virtual void take(const Tensor& x, const Tensor& indices, Tensor& y) const = 0;
};

}  // namespace autodiff
