#pragma once

// What the ops of ops/maxout.hpp share with their kernels.

#include "autodiff/core/tensor.hpp"

namespace autodiff {

/// What the kernels of maxout give.
struct MaxoutResult {
  Tensor y;      ///< The maxima.
  Tensor which;  ///< The piece (int32) that each came from, for backprop.
};

}  // namespace autodiff
