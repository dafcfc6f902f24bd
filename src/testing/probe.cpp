// The central difference is off by O(h^2) where the function is smooth, and the gap between the
// one-sided differences shrinks with h. At a kink the gap stays. Near a kink or a pole both settle
// once h is small enough, so a slope is called wrong only when two steps give the same estimate.

#include "testing/probe.hpp"

#include <algorithm>
#include <cmath>

namespace autodiff {
namespace {

constexpr int smaller_steps = 3;
constexpr double shrink = 10;

// A gap below this share of the slope is ordinary curvature.
constexpr double smooth_gap = 1e-3;

double gap(const Slopes& slopes) { return std::abs(slopes.right - slopes.left); }

// Several kinks may meet at one point, so allow some way beyond the two one-sided slopes.
Verdict at_kink(double analytic, const Slopes& slopes) {
  return std::abs(analytic - slopes.central()) <= 1.5 * gap(slopes) ? Verdict::kink
                                                                    : Verdict::wrong;
}

}  // namespace

Judgement judge(double analytic, double scale, FunctionRef<Slopes(double step)> measure,
                const GradientCheckOptions& options) {
  double step = options.step;
  const auto tolerance = [&](const Slopes& slopes, double at_step) {
    return options.relative_tolerance * std::max(scale, std::abs(slopes.central())) +
           options.absolute_tolerance * (options.step / at_step) + slopes.noise;
  };
  const auto agrees = [&](const Slopes& slopes, double within) {
    return std::isfinite(slopes.central()) && std::abs(analytic - slopes.central()) <= within;
  };

  Slopes coarse = measure(step);
  if (!std::isfinite(analytic)) return {Verdict::wrong, coarse};
  if (agrees(coarse, tolerance(coarse, step)) &&
      gap(coarse) <= smooth_gap * scale + tolerance(coarse, step)) {
    return {Verdict::agrees, coarse};
  }
  bool kinked = false;
  for (int attempt = 0; attempt < smaller_steps; ++attempt) {
    const double within = tolerance(coarse, step);
    step /= shrink;
    const Slopes fine = measure(step);
    kinked = gap(fine) > 4 * tolerance(fine, step) && gap(fine) > 0.5 * gap(coarse);
    if (!kinked && (agrees(coarse, within) || agrees(fine, within))) return {Verdict::agrees, fine};
    if (std::isfinite(fine.central()) &&
        std::abs(fine.central() - coarse.central()) <= tolerance(fine, step)) {
      return kinked ? Judgement{at_kink(analytic, fine), fine} : Judgement{Verdict::wrong, coarse};
    }
    coarse = fine;
  }
  if (kinked) return {at_kink(analytic, coarse), coarse};
  return {agrees(coarse, tolerance(coarse, step)) ? Verdict::agrees : Verdict::wrong, coarse};
}

}  // namespace autodiff
