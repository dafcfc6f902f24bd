// Steps grow until two of them bracket a minimum, and the bracket then shrinks around it.

#include "optim/line_search.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace autodiff::detail {
namespace {

constexpr int most_trials = 40;

bool is_finite(const LinePoint& point) {
  return std::isfinite(point.loss) && std::isfinite(point.slope);
}

// The minimum of the cubic with these losses and slopes, kept clear of both ends.
double step_between(const LinePoint& low, const LinePoint& high) {
  const double width = high.step - low.step;
  if (!is_finite(high)) return low.step + width / 4;
  const double a = low.slope * width;
  const double b = high.slope * width;
  const double c = a + b - 3 * (high.loss - low.loss);
  const double root = std::sqrt(std::max(0.0, c * c - a * b));
  const double divisor = b - a + 2 * root;
  const double share = divisor > 0 ? 1 - (b + root - c) / divisor : 0.5;
  return low.step + width * (std::isfinite(share) ? std::clamp(share, 0.1, 0.9) : 0.1);
}

}  // namespace

LineSearch search_line(FunctionRef<LinePoint(double)> at, const LinePoint& start, double noise,
                       const LBFGSOptions& options) {
  LineSearch found{start};
  LinePoint low = start;  // its slope points down towards `high`
  std::optional<LinePoint> high;
  double step = 1;
  for (int trial = 0; trial < most_trials; ++trial) {
    const LinePoint point = at(step);
    const double needed = start.loss + options.decrease * step * start.slope;
    const double level = -options.curvature * start.slope;
    const bool finite = is_finite(point);
    if (finite && point.slope >= -level) found.turn = std::min(found.turn, step);
    const bool lowers = finite && point.loss <= needed && point.loss < start.loss;
    if (lowers && point.loss < found.best.loss) found.best = point;

    if (!finite || point.loss > std::min(needed, low.loss) + noise) {
      high = point;
    } else if (std::abs(point.slope) <= level) {
      if (lowers) found.best = point;
      break;
    } else if (high && point.loss == low.loss && point.slope == low.slope) {
      break;  // the bracket is down to the rounding of the weights
    } else {
      if ((point.slope > 0) == (step > low.step)) high = low;
      low = point;
    }
    step = high ? step_between(low, *high) : 4 * step;
  }
  return found;
}

}  // namespace autodiff::detail
