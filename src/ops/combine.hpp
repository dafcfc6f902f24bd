#pragma once

// Adding up terms.

#include "autodiff/kernels/loss.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/reduce.hpp"

namespace autodiff {

/// a + b, where an undefined Var is zero.
inline Var plus(const Var& a, const Var& b) { return !a.defined() ? b : !b.defined() ? a : a + b; }

inline Var combined_losses(const Var& losses, Reduction reduction) {
  if (reduction == Reduction::none) return losses;
  return reduction == Reduction::sum ? sum(losses) : mean(losses);
}

}  // namespace autodiff
