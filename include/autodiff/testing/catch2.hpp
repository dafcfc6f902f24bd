#pragma once

// A matcher for Catch2 2 and 3: `CHECK_THAT(check_gradients(f, {x}), GradientsAgree())`.

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/matchers/catch_matchers.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "autodiff/testing.hpp"

namespace autodiff {

#if __has_include(<catch2/catch_test_macros.hpp>)
namespace detail {
using ReportMatcher = Catch::Matchers::MatcherBase<GradientReport>;
}
#else
namespace detail {
using ReportMatcher = Catch::MatcherBase<GradientReport>;
}
#endif

/// Matches a report that compared something, and is ok. Kinks are allowed.
class GradientsAgree final : public detail::ReportMatcher {
 public:
  /// Called by `CHECK_THAT`, as is `describe` for its message.
  bool match(const GradientReport& report) const override {
    return report.ok() && report.checked > 0;
  }
  std::string describe() const override { return "agrees with finite differences"; }
};

}  // namespace autodiff
