#pragma once

// Losses. Except in `cross_entropy`, the two operands have one shape and type, and both can get a
// gradient.

#include <cstdint>

#include "autodiff/core/into.hpp"
#include "autodiff/kernels/loss.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// For the losses that have no other option.
struct LossOptions {
  Reduction reduction = Reduction::mean;  ///< How the rows' or elements' losses are combined.
};

/// -sum(target * log_softmax(logits)) of each row, for logits (N, K) and integer labels (N). A
/// label outside [0, K) that is not ignored throws ValueError.
Var cross_entropy(const Var& logits, const Var& labels, const CrossEntropyOptions& options = {});

/// The same for targets (..., K) that give each class a probability, along the last axis. A class
/// of probability 0 may have the logit -infinity. No row is ignored, and the mean divides by the
/// number of rows, whatever the class weights.
Var soft_cross_entropy(const Var& logits, const Var& targets,
                       const CrossEntropyOptions& options = {});

/// For `kl_div`.
struct KLDivOptions {
  bool log_target = false;  ///< The targets are logarithms too.

  /// How the rows' losses are combined. Their mean is PyTorch's "batchmean".
  Reduction reduction = Reduction::mean;
};

/// sum(t (log t - x)) along the last axis: the Kullback-Leibler divergence of the distribution e^x
/// from the target probabilities t. A class with t = 0 adds nothing.
Var kl_div(const Var& log_probabilities, const Var& targets, const KLDivOptions& options = {});

/// log(1 + e^x) - x t of each element: the cross-entropy of sigmoid(x) and a target from 0 to 1.
Var bce_with_logits(const Var& logits, const Var& targets, const LossOptions& options = {});

/// (x - t)^2 of each element.
Var mse(const Var& x, const Var& targets, const LossOptions& options = {});

/// |x - t| of each element. The slope at x = t is 0.
Var l1_loss(const Var& x, const Var& targets, const LossOptions& options = {});

/// For `huber_loss`.
struct HuberOptions {
  double delta = 1;                       ///< Where the parabola ends. Must be positive.
  Reduction reduction = Reduction::mean;  ///< How the elements' losses are combined.
};

/// With e = |x - t|: e^2 / 2 of each element up to e = delta, and delta (e - delta / 2) beyond.
Var huber_loss(const Var& x, const Var& targets, const HuberOptions& options = {});

/// For `smooth_l1_loss`.
struct SmoothL1Options {
  double beta = 1;                        ///< Where the parabola ends. At 0, this is `l1_loss`.
  Reduction reduction = Reduction::mean;  ///< How the elements' losses are combined.
};

/// The Huber loss with delta = beta, divided by beta.
Var smooth_l1_loss(const Var& x, const Var& targets, const SmoothL1Options& options = {});

/// -y log(p + 1e-8) - (1 - y) log(1 - p + 1e-8) of each element, not reduced. As in Thinc, the
/// truth y comes first, and the predicted probability p second.
Var logloss(const Var& y_true, const Var& y_pred);

/// The cosine of the angle between each row of a (N, D) and that row of b, as a vector (N). If
/// either row is all zeros, it is 0 and both get a zero gradient.
Var cosine_similarity(const Var& a, const Var& b);

/// 1 - cosine_similarity of each row.
Var cosine_distance(const Var& a, const Var& b, const LossOptions& options = {});

/// What `Ops::cross_entropy` gives.
struct CrossEntropyResult {
  Tensor loss;  ///< A scalar, or (N) if it is not reduced.

  /// For backprop, (2, N): each row's largest logit, and the rest of its logsumexp.
  Tensor normalizers;
};

/// The kernels of the losses, in `Ops`.
struct LossOps {
  static CrossEntropyResult cross_entropy(const Tensor& logits, const Tensor& labels,
                                          const CrossEntropyOptions& options = {});
  static void backprop_cross_entropy(const Tensor& dy, const Tensor& logits, const Tensor& labels,
                                     const Tensor& normalizers, const CrossEntropyOptions& options,
                                     Into dlogits);

  static Tensor bce_with_logits(const Tensor& logits, const Tensor& targets,
                                const LossOptions& options = {});
  static void backprop_bce_with_logits(const Tensor& dy, const Tensor& logits,
                                       const Tensor& targets, const LossOptions& options,
                                       Into dlogits, Into dtargets);

  static Tensor mse(const Tensor& x, const Tensor& targets, const LossOptions& options = {});
  static void backprop_mse(const Tensor& dy, const Tensor& x, const Tensor& targets,
                           const LossOptions& options, Into dx, Into dtargets);

  static Tensor logloss(const Tensor& y_true, const Tensor& y_pred);
  static void backprop_logloss(const Tensor& dy, const Tensor& y_true, const Tensor& y_pred,
                               Into dy_true, Into dy_pred);

  static Tensor cosine_similarity(const Tensor& a, const Tensor& b);
  static void backprop_cosine_similarity(const Tensor& dy, const Tensor& a, const Tensor& b,
                                         Into da, Into db);

  static Tensor cosine_distance(const Tensor& a, const Tensor& b, const LossOptions& options = {});
  static void backprop_cosine_distance(const Tensor& dy, const Tensor& a, const Tensor& b,
                                       const LossOptions& options, Into da, Into db);
};

}  // namespace autodiff
