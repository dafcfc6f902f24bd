#pragma once

#include "autodiff/testing.hpp"

namespace autodiff {

/// Checks first derivatives, of distinct float64 parameters that are not frozen. Those of the ops'
/// rules are checked too, if they all have one; with `needs_rules` they must.
GradientReport check_first_order(const CheckedFunction& function, std::span<const Var> inputs,
                                 std::span<const Parameter> parameters,
                                 const GradientCheckOptions& options, bool needs_rules);

}  // namespace autodiff
