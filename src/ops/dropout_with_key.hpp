#pragma once

#include <cstdint>

#include "autodiff/tape/var.hpp"

namespace autodiff {

/// Dropout in any mode, with the mask of `Ops::dropout_mask` for that key.
Var dropout_with_key(const Var& x, double rate, std::uint64_t key);

}  // namespace autodiff
