#pragma once

#include "autodiff/core/tensor.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// For the host only: a device is limited by its memory here, and gains nothing.
struct GeluSlopeKernels : KernelFamily {
  static const GeluSlopeKernels& host();

  /// y = gelu(x), and its derivative there.
  virtual void gelu(const Tensor& x, Tensor& y, Tensor& slopes) const = 0;
};

}  // namespace autodiff
