#pragma once

#include "autodiff/kernels/dense.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// Every operand is a matrix, but for the bias.
struct DenseKernels : KernelFamily {
  static const DenseKernels& host();

  virtual void gemm(const Tensor& a, const Tensor& b, GemmOptions options, Into y) const = 0;

  /// The bias may be undefined.
  virtual void affine(const Tensor& x, const Tensor& weight, const Tensor& bias,
                      Tensor& y) const = 0;

  virtual void column_sums(const Tensor& x, Into sums) const = 0;
};

}  // namespace autodiff
