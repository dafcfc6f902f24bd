#pragma once

// The integer forms of functions whose formulas take reals.

#include "autodiff/tape/var.hpp"

namespace autodiff {

inline bool holds_integers(const Var& x) { return x.defined() && is_integer(x.dtype()); }

Var abs_of_integers(const Var& x);

/// For low <= high.
Var clamp_integers(const Var& x, double low, double high);

}  // namespace autodiff
