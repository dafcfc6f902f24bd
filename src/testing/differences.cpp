#include "testing/differences.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace autodiff {
namespace {

// Each step is e^2 times the one below. With a round ratio, rounding errors would repeat from rung
// to rung, and pass for a slope.
constexpr double log_ratio = 2;

}  // namespace

double Slopes::central() const {
  if (!std::isfinite(left)) return right;
  return std::isfinite(right) ? left / 2 + right / 2 : left;
}

double Slopes::gap() const { return std::isfinite(right - left) ? std::abs(right - left) : 0; }

Differences::Differences(Evaluate evaluate, std::span<const double> outputs,
                         std::span<const double> weights, double first_step)
    : evaluate_(evaluate),
      outputs_(outputs),
      weights_(weights),
      first_step_(first_step),
      has_moved_(outputs.size()) {}

Slopes Differences::at(int rung) {
  if (const auto found = measured_.find(rung); found != measured_.end()) return found->second;
  const double step = first_step_ * std::exp(log_ratio * rung);
  return measured_[rung] = {step, -change_at(-step) / step, change_at(step) / step};
}

int Differences::rung_of(double step) const {
  constexpr double highest = 340;  // e^680 is near the largest double
  const double rung = std::floor(std::log(step / first_step_) / log_ratio);
  return std::isnan(rung) ? 0 : static_cast<int>(std::clamp(rung, -highest, highest));
}

double Differences::rounding_of_all() const {
  double sum = 0;
  for (std::size_t i = 0; i < outputs_.size(); ++i) sum += rounding_of(i);
  return sum;
}

double Differences::change_at(double offset) {
  const std::vector<double> moved = evaluate_(offset);
  if (moved.size() != outputs_.size()) return std::numeric_limits<double>::quiet_NaN();
  double change = 0;
  for (std::size_t i = 0; i < moved.size(); ++i) {
    if (moved[i] == outputs_[i]) continue;
    change += weights_[i] * (moved[i] - outputs_[i]);
    if (!has_moved_[i]) rounding_ += rounding_of(i);
    has_moved_[i] = true;
  }
  return change;
}

double Differences::rounding_of(std::size_t output) const {
  if (!std::isfinite(outputs_[output])) return 0;
  // Below the smallest normal number, results lose their digits or are flushed to 0.
  return 2 * std::numeric_limits<double>::epsilon() *
             std::abs(weights_[output] * outputs_[output]) +
         4 * std::numeric_limits<double>::min();
}

}  // namespace autodiff
