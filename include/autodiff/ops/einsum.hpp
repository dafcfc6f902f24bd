#pragma once

// Einstein summation and its common cases. They are made of other ops, and run on any device.

#include <concepts>
#include <span>
#include <string_view>

#include "autodiff/ops/arithmetic.hpp"

namespace autodiff {

/// Sums products over named axes, as in NumPy: `einsum("bij,bjk->bik", a, b)`.
///
/// - Each operand has a letter per axis. `...` stands for any further axes, which broadcast, as
///   does an axis of size 1. Spaces are ignored.
/// - A letter that one operand repeats takes its diagonal. One that the output lacks is summed.
/// - Without `->`, the output is `...` and then the letters that occur once, capitals first.
///
/// Operands are multiplied two at a time, the cheapest pair first, by `matmul`. Bool and integer
/// ones take the real type of the others; a sum of products needs one that is real.
Var einsum(std::string_view equation, std::span<const Var> operands);

/// The same, with the operands one by one.
template <std::convertible_to<Var>... Operands>
Var einsum(std::string_view equation, const Var& first, const Operands&... others) {
  const Var operands[] = {first, others...};
  return einsum(equation, operands);
}

/// NumPy's `dot`: the sum of products over the last axis of a and the last but one of b, or its
/// only one. A scalar just multiplies.
Var dot(const Operand& a, const Operand& b);

/// a[i] * b[j], for vectors in the last axis. Any axes before it broadcast.
Var outer(const Var& a, const Var& b);

/// The sum of a diagonal of each matrix in the last two axes. A positive offset lies above the main
/// one.
Var trace(const Var& a, Index offset = 0);

/// The cross products of vectors of 3 elements along an axis. The other axes broadcast.
Var cross(const Var& a, const Var& b, int axis = -1);

/// The Kronecker product: a copy of b for each element of a. Its sizes are the products of theirs.
Var kron(const Var& a, const Var& b);

}  // namespace autodiff
