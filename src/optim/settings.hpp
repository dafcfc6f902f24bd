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

/// Calls `visit(name, member)` for each option.
template <class Visit>
void for_each_option(const Visit& visit) {
  // Binding every field makes a new option an error here, until it is listed too.
  [[maybe_unused]] const auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = OptimizerOptions();
  visit("rate", &OptimizerOptions::rate);
  visit("momentum", &OptimizerOptions::momentum);
  visit("beta1", &OptimizerOptions::beta1);
  visit("beta2", &OptimizerOptions::beta2);
  visit("epsilon", &OptimizerOptions::epsilon);
  visit("decay", &OptimizerOptions::decay);
  visit("decay_mode", &OptimizerOptions::decay_mode);
  visit("clip", &OptimizerOptions::clip);
  visit("clip_mode", &OptimizerOptions::clip_mode);
  visit("noise", &OptimizerOptions::noise);
  visit("seed", &OptimizerOptions::seed);
  visit("average", &OptimizerOptions::average);
  visit("average_decay", &OptimizerOptions::average_decay);
  visit("lazy_rows", &OptimizerOptions::lazy_rows);
}

/// Throws ValueError if an option was set that the method would ignore.
void check_options_apply(const Check& check, Method method, const OptimizerOptions& options);

}  // namespace autodiff::detail
