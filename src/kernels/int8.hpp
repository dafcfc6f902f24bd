#pragma once

#include "kernels/backend.hpp"

namespace autodiff {

/// Products with a quantized weight (core/int8_weights.hpp), for which each row of x is rounded to
/// 8 bits. They have no counterpart on a device.
struct Int8Kernels : KernelFamily {
  static const Int8Kernels& host();

  /// Whether the weight is quantized, on the host, and quicker to multiply by in 8 bits.
  [[nodiscard]] virtual bool takes(const Tensor& weight) const = 0;

  /// As DenseKernels::affine, for a weight that it takes.
  virtual void affine(const Tensor& x, const Tensor& weight, const Tensor& bias,
                      Tensor& y) const = 0;
};

}  // namespace autodiff
