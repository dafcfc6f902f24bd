#pragma once

// All that an optimizer remembers, as plain data. Noise and schedules are functions of the counts,
// so a run continues exactly from these fields.

#include <string_view>
#include <vector>

#include "autodiff/optim/optimizer.hpp"
#include "optim/average.hpp"
#include "tape/gradient.hpp"

namespace autodiff::detail {

struct OptimizerSlot {
  Parameter parameter;
  std::size_t group = 0;
  Index updates = 0;
  Tensor m, v;  ///< Undefined until a step needs them.
  MovingAverage average;
  Tensor raw_weights;  ///< Defined while the parameter holds its average instead.
};

struct OptimizerGroup {
  OptimizerOptions given;
  OptimizerOptions options;  ///< With the first group's in place of those that were not given.
};

struct OptimizerState final : ParameterFollower {
  void assigning(const Parameter& parameter, const Tensor& values) override;
  void loaded(const Parameter& parameter) noexcept override;

  /// Null for a parameter that is not among its own.
  [[nodiscard]] OptimizerSlot* slot_of(const Parameter& parameter);

  [[nodiscard]] std::string_view name() const {
    return method == Method::sgd ? "SGD" : method == Method::adam ? "Adam" : "RAdam";
  }

  Method method = Method::sgd;
  std::vector<OptimizerGroup> groups;
  std::vector<OptimizerSlot> slots;
  Index steps = 0;
  bool averages_in_use = false;  ///< Inside an AveragesScope.
};

/// How often this thread has called `step`, whatever came of it.
Index step_calls();
void count_step_call();

struct OptimizerAccess {
  static OptimizerState& state(const Optimizer& optimizer) { return optimizer.state(); }
};

}  // namespace autodiff::detail
