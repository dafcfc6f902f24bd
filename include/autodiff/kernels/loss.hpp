#pragma once

// What the ops of ops/loss.hpp share with their kernels.

#include <cstdint>

#include "autodiff/core/tensor.hpp"

namespace autodiff {

/// What a loss returns. The mean of nothing is 0.
enum class Reduction : std::uint8_t {
  mean,  ///< The mean over the rows or elements.
  sum,   ///< Their sum.
  none,  ///< Each row's or element's own loss, with the rows' layout.
};

/// For `cross_entropy`, whose target is class_weights ((1 - s) onehot + s / K).
struct CrossEntropyOptions {
  /// s: the share of the target, from 0 to 1, that is spread evenly over all classes.
  double label_smoothing = 0;

  /// Rows with this label add no loss and get no gradient, whatever their logits hold.
  Index ignore_index = -1;

  /// One factor per class (K), of the logits' type; by default all 1. It gets no gradient.
  Tensor class_weights = {};

  /// The mean divides by the rows that are not ignored, each counted with its label's weight.
  Reduction reduction = Reduction::mean;
};

}  // namespace autodiff
