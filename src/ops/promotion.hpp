#pragma once

// Bringing two operands to one dtype.

#include <optional>
#include <utility>

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/tape/op.hpp"

namespace autodiff {

/// What an op does with its operands, which decides the type that they need.
enum class Use {
  arithmetic,  // bool counts as int64
  real,        // bool and integers count as float32
  comparison,  // an integer beside a real is compared in float64
  selection,
};

struct detail::OperandAccess {
  static std::pair<const Var&, const Var&> vars(std::string_view op, Use use, const Operand& a,
                                                const Operand& b) {
    if (a.var_ != nullptr && b.var_ != nullptr && a.var_->defined() && b.var_->defined() &&
        a.var_->dtype() == b.var_->dtype() && is_real(a.var_->dtype())) {
      return {*a.var_, *b.var_};
    }
    return promoted(op, use, a, b, {});
  }

  /// Two numbers go to `device`, and are refused without one.
  static std::pair<const Var&, const Var&> promoted(std::string_view op, Use use, const Operand& a,
                                                    const Operand& b, std::optional<Device> device);
};

/// `apply`, for an op of two operands, which may be numbers or differ in dtype.
template <class Op>
Var apply_to_operands(Op op, const Operand& a, const Operand& b, Use use = Use::arithmetic) {
  const auto [left, right] = detail::OperandAccess::vars(op.name, use, a, b);
  return apply(std::move(op), left, right);
}

}  // namespace autodiff
