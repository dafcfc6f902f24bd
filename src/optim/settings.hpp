#pragma once

#include "autodiff/optim/optimizer.hpp"
#include "ops/check.hpp"

namespace autodiff::detail {

/// A group's numeric options at one step.
struct StepSettings {
  /// Throws ValueError if one is out of range.
  StepSettings(const Check& check, const OptimizerOptions& options, Index step);

  double rate, momentum, beta1, beta2, epsilon, decay, clip, noise, average_decay;
};

/// Throws ValueError if an option was set that the method would ignore.
void check_options_apply(const Check& check, Method method, const OptimizerOptions& options);

}  // namespace autodiff::detail
