#include "optim/average.hpp"

#include <cmath>

#include "autodiff/ops/arithmetic.hpp"
#include "ops/check.hpp"

namespace autodiff::detail {
namespace {

/// ln(D / (1 - D)); infinite before the first update.
double clock_at(double log_decay) {
  return log_decay == 0 ? HUGE_VAL : log_decay - std::log(-std::expm1(log_decay));
}

}  // namespace

void MovingAverage::prepare(UpdateJob& job, double decay) {
  const Tensor& weights = job.gradient.weights;
  const double next_log_decay = log_decay + std::log(decay);
  job.share = log_decay == 0 ? 1 : (decay - 1) / std::expm1(next_log_decay);
  job.clock = clock_at(log_decay);
  job.next_clock = clock_at(next_log_decay);

  if (!values.defined()) values = zeros_like(weights);
  if (job.gradient.lazy && !row_clocks.defined()) {
    row_clocks = full({weights.shape(0)}, job.clock, DType::f64, weights.device());
  } else if (!job.gradient.lazy && row_clocks.defined()) {
    values = read(weights);
    row_clocks = {};
  }
  job.average = values;
  job.row_clocks = row_clocks;
}

void MovingAverage::commit(double decay) noexcept { log_decay += std::log(decay); }

void MovingAverage::restart_where_changed(const Tensor& weights, const Tensor& replacement) {
  if (log_decay == 0) return;
  const Device device = values.device();  // the parameter may have moved ahead of its optimizer
  const Tensor before = weights.to(device), after = replacement.to(device);
  values = where(equal(before, after), read(before), after).value();
  row_clocks = {};
}

Tensor MovingAverage::read(const Tensor& weights) const {
  if (log_decay == 0) return weights.clone();
  Check("average").same_device("the average", values, weights);
  Tensor result = values.clone();
  if (row_clocks.defined()) {
    kernels<UpdateKernels>(weights.device())
        .catch_up(result, weights, row_clocks, clock_at(log_decay));
  }
  return result;
}

}  // namespace autodiff::detail
