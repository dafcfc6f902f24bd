#pragma once

// What the broadcasting ops share.

#include <initializer_list>

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/tape/op.hpp"
#include "ops/check.hpp"

namespace autodiff {

/// The shape that NumPy broadcasts two shapes to.
Shape broadcast_shape(const Check& check, const Shape& a, const Shape& b);

/// Sums a real gradient over the axes along which a prepared destination was broadcast.
void sum_back(const Tensor& gradient, Into destination, bool negate = false);

/// Gives `y` the layout of the inputs whose first axis is its own, and was not broadcast.
void keep_layout_of_rows(Forward& call, std::initializer_list<const Tensor*> inputs,
                         const Tensor& y);

/// A gradient's shape, for an `Ops` backprop that needs one even if the gradient is not wanted.
inline const Shape& shape_or(const Backward& call, std::size_t input, const Tensor& dy) {
  return call.wants(input) ? call.shape(input) : dy.shape();
}

struct detail::OperandAccess {
  /// The operand as a Var; a number becomes a scalar with the dtype and device of `other`.
  static const Var& var(std::string_view op, const Operand& operand, const Operand& other) {
    return operand.var_ != nullptr ? *operand.var_ : convert_number(Check(op), operand, other);
  }

  static const Var& convert_number(const Check& check, const Operand& operand,
                                   const Operand& other);
};

/// `apply`, for an op whose last two inputs may be numbers.
template <class Op, class... Leading>
Var apply_to_operands(Op op, const Operand& a, const Operand& b, const Leading&... leading) {
  const Var& left = detail::OperandAccess::var(op.name, a, b);
  const Var& right = detail::OperandAccess::var(op.name, b, a);
  return apply(std::move(op), leading..., left, right);
}

}  // namespace autodiff
