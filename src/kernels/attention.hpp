#pragma once

#include "autodiff/kernels/attention.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// Both layouts are defined.
struct AttentionKernels : KernelFamily {
  static const AttentionKernels& host();

  virtual void attention(const AttentionInputs& inputs, const AttentionOptions& options,
                         AttentionResult& result) const = 0;

  virtual void backprop_attention(const Tensor& dy, const AttentionInputs& inputs,
                                  const AttentionResult& result, const AttentionOptions& options,
                                  Into dqueries, Into dkeys, Into dvalues) const = 0;
};

}  // namespace autodiff
