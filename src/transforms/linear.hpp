#pragma once

// The derivatives of an op that is linear: forward mode is the op itself, and reverse mode its
// backprop, whose own derivatives are those two the other way round.

#include "autodiff/detail/recorded_op.hpp"

namespace autodiff::detail {

std::vector<Var> linear_tangents(const RecordedOp& op, const Tangents& call);

void linear_adjoints(const RecordedOp& op, std::string_view name, Adjoints& call,
                     std::span<const Var> dy);

/// Any op's backprop, for where nothing will differentiate its results.
void constant_adjoints(RecordedOp& op, std::string_view name, Adjoints& call,
                       std::span<const Var> dy);

/// A tangent in the shape and layout of its value; undefined if it is.
Var fitted(const Var& tangent, const Var& value);

}  // namespace autodiff::detail
