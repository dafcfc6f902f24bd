#pragma once

#include "autodiff/tape/var.hpp"

namespace autodiff {

/// `crf_nll`, made of ordinary ops, for operands that have been checked.
Var crf_nll_reference(const Var& emissions, const Var& transitions, const Var& start,
                      const Var& end, const Var& tags);

}  // namespace autodiff
