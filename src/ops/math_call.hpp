#pragma once

// What the mathematical functions share.

#include "ops/activation_call.hpp"

namespace autodiff {

namespace formulas {
#include "kernels/formulas/math-inl.hpp"
}

/// The Huber loss of each element, for a positive, finite delta.
Var huber_of_errors(const Var& error, double delta);

}  // namespace autodiff
