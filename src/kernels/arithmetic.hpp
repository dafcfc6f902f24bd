#pragma once

#include <type_traits>

#include "autodiff/core/into.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// The functions of two operands. A new one is a name here and a line in formulas/binary-inl.hpp.
enum class Arithmetic { add, sub, mul, div, maximum, minimum, count };

/// The gradients that need dy and both operands. `square` is that of a * a, and reads no b.
enum class Partial { square, divisor, maximum_a, maximum_b, minimum_a, minimum_b, count };

/// Calls `body(std::integral_constant<Enum, value>())`.
template <class Enum, Enum First = Enum{}, class Body>
auto with_enumerator(Enum value, const Body& body) {
  constexpr auto next = static_cast<Enum>(static_cast<int>(First) + 1);
  if constexpr (next != Enum::count) {
    if (value != First) return with_enumerator<Enum, next>(value, body);
  }
  return body(std::integral_constant<Enum, First>());
}

/// The operands and y broadcast to one shape. Where a real y is smaller than that, the results are
/// summed into it. y may be an operand that has the whole shape.
struct ArithmeticKernels : KernelFamily {
  static const ArithmeticKernels& host();

  /// For reals. Integers take add, sub, mul, maximum and minimum, and always overwrite y.
  virtual void combine(Arithmetic op, const Tensor& a, const Tensor& b, Into y) const = 0;

  virtual void backprop(Partial partial, const Tensor& dy, const Tensor& a, const Tensor& b,
                        Into y) const = 0;
};

}  // namespace autodiff
