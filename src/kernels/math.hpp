#pragma once

#include "kernels/backend.hpp"
#include "kernels/formulas/formula.hpp"

namespace autodiff {

enum class IntegerFunction { quotient, remainder, power };

/// Python's a // b or a % b, for b other than 0; or a^b, for b from 0 up. Results wrap around.
template <class T>
constexpr T of_integers(IntegerFunction function, T a, T b) {
  using Wrapping = std::make_unsigned_t<T>;
  if (function == IntegerFunction::power) {
    Wrapping result = 1;
    for (auto factor = Wrapping(a); b > 0; b /= 2, factor *= factor) {
      if (b % 2 == 1) result *= factor;
    }
    return T(result);
  }
  const bool is_rest = function == IntegerFunction::remainder;
  if constexpr (std::is_signed_v<T>) {
    if (b == -1) return is_rest ? 0 : T(0 - Wrapping(a));
    if (a % b != 0 && (a < 0) != (b < 0)) return is_rest ? a % b + b : a / b - 1;
  }
  return is_rest ? a % b : a / b;
}

/// Two operands broadcast to the shape of y.
struct MathKernels : KernelFamily {
  static const MathKernels& host();

  /// `formula` is one of the `MathFunctions`.
  virtual void evaluate(const FormulaCall& formula, const Tensor& x, Tensor& y) const = 0;

  /// `formula` is one of the `PairFunctions`.
  virtual void evaluate_pairs(const FormulaCall& formula, const Tensor& a, const Tensor& b,
                              Tensor& y) const = 0;

  virtual void evaluate_integers(IntegerFunction function, const Tensor& a, const Tensor& b,
                                 Tensor& y) const = 0;
};

}  // namespace autodiff
