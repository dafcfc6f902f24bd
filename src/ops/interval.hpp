#pragma once

#include <limits>
#include <string_view>

#include "ops/check.hpp"

namespace autodiff {

/// The finite numbers that an option may take.
struct Interval {
  static constexpr double largest = std::numeric_limits<double>::max();

  bool (*contains)(double);
  std::string_view text;

  /// Returns `value`, or throws ValueError.
  double operator()(const Check& check, std::string_view name, double value) const {
    if (!contains(value)) check.fail<ValueError>("{} must be {}, not {}", name, text, value);
    return value;
  }
};

namespace require {

inline constexpr Interval finite{
    [](double x) { return x >= -Interval::largest && x <= Interval::largest; }, "finite"};
inline constexpr Interval non_negative{[](double x) { return x >= 0 && x <= Interval::largest; },
                                       "finite and at least 0"};
inline constexpr Interval positive{[](double x) { return x > 0 && x <= Interval::largest; },
                                   "finite and above 0"};
inline constexpr Interval below_one{[](double x) { return x >= 0 && x < 1; }, "in [0, 1)"};
inline constexpr Interval up_to_one{[](double x) { return x > 0 && x <= 1; }, "in (0, 1]"};
inline constexpr Interval fraction{[](double x) { return x > 0 && x < 1; }, "in (0, 1)"};

}  // namespace require
}  // namespace autodiff
