#pragma once

// Judging one analytic slope by finite differences at shrinking steps.

#include "autodiff/testing.hpp"
#include "core/function_ref.hpp"

namespace autodiff {

/// The differences along one direction, at one step.
struct Slopes {
  double left = 0;
  double right = 0;
  double noise = 0;  // what rounding the outputs can do to them

  [[nodiscard]] double central() const { return (left + right) / 2; }
};

enum class Verdict { agrees, kink, wrong };

struct Judgement {
  Verdict verdict;
  Slopes slopes;
};

/// `scale` is the size that the slope would have if its terms did not cancel.
Judgement judge(double analytic, double scale, FunctionRef<Slopes(double step)> measure,
                const GradientCheckOptions& options);

}  // namespace autodiff
