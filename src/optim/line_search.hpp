#pragma once

// A search along a line for a step t that meets the strong Wolfe conditions:
//   loss(t) <= loss(0) + decrease t slope(0)   and   |slope(t)| <= curvature |slope(0)|.

#include <limits>

#include "autodiff/optim/lbfgs.hpp"
#include "core/function_ref.hpp"

namespace autodiff::detail {

struct LinePoint {
  double step = 0;
  double loss = 0;
  double slope = 0;
  Tensor gradient;
};

struct LineSearch {
  /// Meets both conditions if any trial did. If not, it is the lowest that meets the first, or else
  /// the start.
  LinePoint best;

  /// The shortest step at which the slope was seen to level off or turn.
  double turn = std::numeric_limits<double>::infinity();
};

/// Tries step 1 first. The start's slope is negative, and losses within `noise` count as equal.
LineSearch search_line(FunctionRef<LinePoint(double)> at, const LinePoint& start, double noise,
                       const LBFGSOptions& options);

}  // namespace autodiff::detail
