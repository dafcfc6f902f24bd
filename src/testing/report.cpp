#include <algorithm>
#include <ostream>

#include "autodiff/testing.hpp"
#include "core/join.hpp"

namespace autodiff {

std::string to_string(const GradientReport& report) {
  constexpr std::size_t kinks_shown = 5;
  std::string text = fmt::format("{} gradients checked: {} wrong, {} at kinks", report.checked,
                                 report.failures.size(), report.kinks.size());
  if (report.negligible > 0) text += fmt::format(", {} too small to measure", report.negligible);
  if (!report.unjudged.empty()) text += fmt::format(", {} not judged", report.unjudged.size());
  for (const GradientFinding& failure : report.failures) {
    text += fmt::format("\n  wrong: {} at [{}]: {} gives {:.9g}, finite differences {:.9g}",
                        failure.input, join_text(failure.index, ", "), failure.method,
                        failure.analytic, failure.numeric);
  }
  for (const GradientFinding& place : report.unjudged) {
    text += fmt::format(
        "\n  not judged: {} at [{}]: {} gives {:.6g}, but finite differences are too inexact "
        "here at every step; their best is {:.6g}",
        place.input, join_text(place.index, ", "), place.method, place.analytic, place.numeric);
  }
  for (std::size_t i = 0; i < std::min(report.kinks.size(), kinks_shown); ++i) {
    const GradientFinding& kink = report.kinks[i];
    text +=
        fmt::format("\n  kink: {} at [{}]: {} gives {:.6g}; left {:.6g}, right {:.6g}", kink.input,
                    join_text(kink.index, ", "), kink.method, kink.analytic, kink.left, kink.right);
  }
  return text;
}

std::ostream& operator<<(std::ostream& out, const GradientReport& report) {
  return out << to_string(report);
}

}  // namespace autodiff
