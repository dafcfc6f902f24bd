#pragma once

// Softmax and its logarithm. Elements of -infinity are masked: they get probability 0. Where all
// are masked, softmax gives zeros, and log_softmax and logsumexp give -infinity; no NaN appears,
// forward or backward.

#include <concepts>

#include "autodiff/core/into.hpp"
#include "autodiff/ops/reduce.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// For `softmax` and `log_softmax`.
struct SoftmaxOptions {
  int axis = -1;  ///< The axis along which the probabilities sum to 1.

  /// Divides x first. Must be positive and finite.
  double temperature = 1;
};

/// For `logsumexp`.
struct LogSumExpOptions {
  int axis = -1;  ///< The axis to sum over.

  /// Keep the axis, with size 1.
  bool keepdims = false;
};

/// e^x / sum(e^x) along an axis.
Var softmax(const Var& x, const SoftmaxOptions& options = {});

/// The logarithm of softmax: x - logsumexp(x).
Var log_softmax(const Var& x, const SoftmaxOptions& options = {});

/// log(sum(e^x)) along an axis; -infinity along an empty one.
Var logsumexp(const Var& x, const LogSumExpOptions& options = {});

/// `softmax`, `log_softmax` and `logsumexp` also take the axis alone: `softmax(x, 1)`.
Var softmax(const Var& x, std::integral auto axis) {
  return softmax(x, SoftmaxOptions{.axis = static_cast<int>(axis)});
}
Var log_softmax(const Var& x, std::integral auto axis) {
  return log_softmax(x, SoftmaxOptions{.axis = static_cast<int>(axis)});
}
Var logsumexp(const Var& x, std::integral auto axis, const ReduceOptions& options = {}) {
  return logsumexp(x, LogSumExpOptions{static_cast<int>(axis), options.keepdims});
}

/// Softmax down the rows of each sequence of x (N, D), each column on its own.
Var softmax_sequences(const Var& x);

/// The kernels of the softmax family, in `Ops`. A backprop takes the input x or the output y.
struct SoftmaxOps {
  static Tensor softmax(const Tensor& x, const SoftmaxOptions& options = {});
  static void backprop_softmax(const Tensor& dy, const Tensor& y, const SoftmaxOptions& options,
                               Into dx);

  static Tensor log_softmax(const Tensor& x, const SoftmaxOptions& options = {});
  static void backprop_log_softmax(const Tensor& dy, const Tensor& y, const SoftmaxOptions& options,
                                   Into dx);

  static Tensor logsumexp(const Tensor& x, const LogSumExpOptions& options = {});
  static void backprop_logsumexp(const Tensor& dy, const Tensor& x, const LogSumExpOptions& options,
                                 Into dx);

  static Tensor softmax_sequences(const Tensor& x, const Layout& layout = {});
  static void backprop_softmax_sequences(const Tensor& dy, const Tensor& y, const Layout& layout,
                                         Into dx);
};

}  // namespace autodiff
