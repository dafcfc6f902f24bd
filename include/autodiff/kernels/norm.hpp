#pragma once

// What the ops of ops/norm.hpp share with their kernels.

#include "autodiff/core/tensor.hpp"

namespace autodiff {

/// What `Ops::layer_norm` gives.
struct LayerNormResult {
  Tensor y;           ///< Of the shape of x.
  Tensor statistics;  ///< For backprop: each row's mean and 1 / sqrt(variance + epsilon).
};

}  // namespace autodiff
