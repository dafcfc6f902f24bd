#pragma once

#include <string>
#include <vector>

namespace tagger {

/// A range with round ends, cut into a few equal steps of 1, 2 or 5 times a power of ten.
class Axis {
 public:
  /// Covers `least` to `most`, which may be equal, in steps of no less than `min_step`.
  Axis(double least, double most, double min_step);

  /// 0 at the low end, and 1 at the high.
  [[nodiscard]] double place(double value) const {
    return (value - ticks_.front()) / (ticks_.back() - ticks_.front());
  }

  /// Two or more, from one end to the other.
  [[nodiscard]] const std::vector<double>& ticks() const { return ticks_; }

  /// With as many decimals as the step has.
  [[nodiscard]] std::string label(double tick) const;

 private:
  std::vector<double> ticks_;
  int decimals_ = 0;
};

}  // namespace tagger
