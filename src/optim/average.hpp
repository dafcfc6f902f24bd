#pragma once

#include "kernels/update.hpp"

namespace autodiff::detail {

/// The moving average of one parameter. With e = d e + (1 - d) w from a start at zero, and D the
/// product of all d so far, it holds e / (1 - D), which moves by (1 - d) / (1 - D) of its distance
/// from w at each update.
///
/// While a row's weights stand still, that distance is proportional to D / (1 - D). Lazy updates
/// therefore note the logarithm of this, the clock, for each row that they touch, and the row can
/// later catch up exactly with one multiplication.
struct MovingAverage {
  /// Adds an update with that decay to a job. What `read` returns does not change until it has run.
  void prepare(UpdateJob& job, double decay);

  /// Records that the job has run.
  void commit(double decay) noexcept;

  /// Before the weights are replaced: each element that changes starts from its new value.
  void restart_where_changed(const Tensor& weights, const Tensor& replacement);

  /// A new tensor with the average; with the weights, if there has been no update.
  [[nodiscard]] Tensor read(const Tensor& weights) const;

  Tensor values;
  Tensor row_clocks;     ///< Defined while some rows may lag behind.
  double log_decay = 0;  ///< ln D.
};

}  // namespace autodiff::detail
