#pragma once

// Normalizing each row.

#include <optional>

#include "autodiff/core/into.hpp"
#include "autodiff/kernels/norm.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// gain * (x - mean) / sqrt(variance + epsilon) + bias, over the last axis. The variance divides by
/// the width, and `gain` and `bias` are vectors of that width.
Var layer_norm(const Var& x, const Var& gain, const Var& bias, double epsilon = 1e-8);

/// gain * x / sqrt(mean(x^2) + epsilon), over the last axis. `gain` is a vector of that width, or
/// undefined for none. As in PyTorch, epsilon is by default the machine epsilon of the type.
Var rms_norm(const Var& x, const Var& gain = {}, std::optional<double> epsilon = {});

/// The kernels of layer normalization, in `Ops`.
struct NormOps {
  static LayerNormResult layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias,
                                    double epsilon = 1e-8);
  static void backprop_layer_norm(const Tensor& dy, const Tensor& x, const Tensor& gain,
                                  const Tensor& statistics, Into dx, Into dgain, Into dbias);
};

}  // namespace autodiff
