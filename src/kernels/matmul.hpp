#pragma once

#include "autodiff/kernels/dense.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

struct MatmulKernels : KernelFamily {
  static const MatmulKernels& host();

  /// Multiplies stacks of matrices, whose leading axes broadcast to those of y. On the host, an
  /// axis that a and b both have may have size 1 in y, and is summed over.
  virtual void matmul(const Tensor& a, const Tensor& b, GemmOptions options, Into y) const = 0;
};

}  // namespace autodiff
