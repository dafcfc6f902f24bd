#pragma once

#include "autodiff/ops/loss.hpp"
#include "ops/kernels/backend.hpp"

namespace autodiff {

/// Labels are int64.
struct CrossEntropyKernels : KernelFamily {
  static const CrossEntropyKernels& host();

  virtual void cross_entropy(const Tensor& logits, const Tensor& labels,
                             const CrossEntropyOptions& options, Tensor& loss,
                             Tensor& normalizers) const = 0;
  virtual void backprop_cross_entropy(const Tensor& dy, const Tensor& logits, const Tensor& labels,
                                      const Tensor& normalizers, const CrossEntropyOptions& options,
                                      Into dlogits) const = 0;
};

}  // namespace autodiff
