#pragma once

#include <span>
#include <vector>

#include "autodiff/core/dtype.hpp"

namespace autodiff {

/// The unit in which each element is moved: its own size. A zero or an infinity takes that of the
/// largest element, up to 1.
std::vector<double> scales_of(std::span<const double> values);

/// The elements' positions, in groups that may be moved together. Those of a group are alike in
/// scale and in their effect on the output, so that none hides another's error.
std::vector<std::vector<Index>> group_by_scale(std::span<const double> scales,
                                               std::span<const double> gradient);

}  // namespace autodiff
