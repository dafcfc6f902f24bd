#pragma once

// The names that tensors go by in a model file.

#include <string_view>
#include <vector>

#include "autodiff/layers/model.hpp"

namespace autodiff {

inline constexpr std::string_view extra_prefix = "autodiff.extra.";

/// Before the name of a quantized weight, it names that weight's scales.
inline constexpr std::string_view scales_prefix = "autodiff.scales.";

/// Each parameter once. Throws ValueError if one has no name, or two have the same.
std::vector<NamedParameter> by_own_names(const std::vector<Parameter>& parameters);

}  // namespace autodiff
