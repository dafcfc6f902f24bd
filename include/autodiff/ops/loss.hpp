#pragma once

#include <cstdint>

#include "autodiff/core/into.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// What a loss returns. The mean of nothing is 0.
enum class Reduction : std::uint8_t {
  mean,
  sum,
  none,  ///< Each row's or element's own loss, with the rows' layout.
};

struct CrossEntropyOptions {
  /// The share of the target, from 0 to 1, that is spread evenly over all classes.
  double label_smoothing = 0;

  /// Rows with this label add no loss and get no gradient, whatever their logits hold.
  Index ignore_index = -1;

  /// One factor per class, of the logits' type. It gets no gradient.
  Tensor class_weights;

  /// The mean divides by the rows that are not ignored, each counted with its label's weight.
  Reduction reduction = Reduction::mean;
};

/// -sum(target * log_softmax(logits)) of each row, for logits (N, K) and integer labels (N).
Var cross_entropy(const Var& logits, const Var& labels, const CrossEntropyOptions& options = {});

struct CrossEntropyResult {
  Tensor loss;

  /// For backprop, (2, N): each row's largest logit, and the rest of its logsumexp.
  Tensor normalizers;
};

/// The part of `Ops` behind them.
struct LossOps {
  static CrossEntropyResult cross_entropy(const Tensor& logits, const Tensor& labels,
                                          const CrossEntropyOptions& options = {});
  static void backprop_cross_entropy(const Tensor& dy, const Tensor& logits, const Tensor& labels,
                                     const Tensor& normalizers, const CrossEntropyOptions& options,
                                     Into dlogits);
};

}  // namespace autodiff
