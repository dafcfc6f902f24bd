#pragma once

#include "autodiff/kernels/norm.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// The statistics are (rows, 2), whatever the rank of x.
struct NormKernels : KernelFamily {
  static const NormKernels& host();

  virtual void layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double eps,
                          LayerNormResult& result) const = 0;
  virtual void backprop_layer_norm(const Tensor& dy, const Tensor& x, const Tensor& gain,
                                   const Tensor& statistics, Into dx, Into dgain,
                                   Into dbias) const = 0;
};

}  // namespace autodiff
