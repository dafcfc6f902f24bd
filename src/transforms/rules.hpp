#pragma once

// Both directions of one recorded op, from whichever rule it has.

#include "autodiff/core/error.hpp"
#include "autodiff/detail/recorded_op.hpp"

namespace autodiff::detail {

class NoRuleError final : public StateError {
 public:
  using StateError::StateError;
};

/// `slope` keeps an elementwise op's derivative for the next call at the same node.
std::vector<Var> tangents_of(const RecordedOp& op, const Tangents& call, Var& slope);

/// An undefined dy stands for zeros.
void adjoints_of(RecordedOp& op, std::string_view name, Adjoints& call, std::span<const Var> dy,
                 Var& slope);

}  // namespace autodiff::detail
