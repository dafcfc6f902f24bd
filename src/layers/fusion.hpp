#pragma once

#include <vector>

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// Rewrites the initialized steps of a chain into faster ones that compute the same function, with
/// the same parameters, the same names in errors and the same random draws.
std::vector<Model> fuse(const std::vector<Model>& steps);

}  // namespace autodiff
