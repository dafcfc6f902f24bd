#include "tagger/metrics/axis.hpp"

#include <algorithm>
#include <cmath>

#include "tagger/common.hpp"

namespace tagger {
namespace {

constexpr double most_steps = 6;
constexpr double slack = 1e-9;  // so that rounding errors add no step

double round_step(double at_least) {
  const double power = std::pow(10, std::floor(std::log10(at_least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= at_least * (1 - slack)) return factor * power;
  }
  return 10 * power;
}

}  // namespace

Axis::Axis(double least, double most, double min_step) {
  // This keeps the labels short, the more so where there is no change to show.
  const double finest = std::max(std::abs(least), std::abs(most)) * (least == most ? 1e-2 : 1e-4);
  const double step = round_step(std::max({(most - least) / most_steps, min_step, finest}));
  decimals_ = std::max(0, static_cast<int>(std::ceil(-std::log10(step) - slack)));
  auto first = static_cast<int>(std::floor(least / step + slack));
  auto last = static_cast<int>(std::ceil(most / step - slack));
  if (first == last && first > 0) --first;  // down, so as never to pass 100%
  if (first == last) ++last;
  for (int tick = first; tick <= last; ++tick) ticks_.push_back(tick * step);
}

std::string Axis::label(double tick) const {
  return std::abs(tick) < 1e7 ? fmt::format("{:.{}f}", tick, decimals_)
                              : fmt::format("{:.5g}", tick);
}

}  // namespace tagger
