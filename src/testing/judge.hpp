#pragma once

// Judging one analytic slope by finite differences.

#include "autodiff/testing.hpp"
#include "testing/differences.hpp"

namespace autodiff {

/// What backward says of one direction. A step of 1 moves each element by about its own size.
struct Claim {
  double slope = 0;
  double size = 0;     ///< What the slope would be if its terms did not cancel.
  double length = 0;   ///< The furthest that a step of 1 moves an element.
  double largest = 0;  ///< The largest slope that it gives for any one element of the whole check.
  bool moves_zeros = false;  ///< Only zeros, which have no size to say how small a step must be.
  bool is_one_element = false;
};

enum class Verdict { agrees, negligible, kink, wrong, unjudged };

struct Judgement {
  Verdict verdict;
  Slopes slopes;
};

Judgement judge(const Claim& claim, Differences& differences, const GradientCheckOptions& options);

}  // namespace autodiff
