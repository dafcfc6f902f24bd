#pragma once

// The pieces of an optimizer's step, such as `Ops::adam`.

#include "autodiff/core/random.hpp"
#include "autodiff/core/tensor.hpp"
#include "autodiff/kernels/update.hpp"

namespace autodiff {

/// The part of `Ops` that changes weights and gradients in place: the pieces from which to build an
/// optimizer of your own. All operands of a call have one shape and one real type.
struct UpdateOps {
  /// m = beta1 m + (1 - beta1) g;  v = beta2 v + (1 - beta2) g^2;
  /// w -= rate m / (mod_rate sqrt(v) + epsilon).
  static void adam(Tensor& weights, const Tensor& gradient, Tensor& m, Tensor& v,
                   const AdamUpdateOptions& options = {});

  /// average = d average + (1 - d) weights, with d = min(max_decay, (1 + t) / (10 + t)).
  static void update_averages(Tensor& average, const Tensor& weights, Index t,
                              double max_decay = 0.9999);

  /// Scales the gradient down to a Euclidean norm of `threshold`, if its own is larger, and returns
  /// the norm that it had. Throws NonFiniteError if it holds NaN or infinity.
  static double clip_gradient(Tensor& gradient, double threshold);

  /// Adds normal noise of variance level / (1 + t)^0.55, unless that is below 1e-6.
  static void add_gradient_noise(Tensor& gradient, double level, Index t, Rng& rng);
};

}  // namespace autodiff
