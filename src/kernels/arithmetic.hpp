#pragma once

#include "autodiff/core/into.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

enum class Arithmetic { add, sub, mul, div, maximum, minimum };

/// Operands broadcast to the shape of y, which may be larger than that of both.
struct ArithmeticKernels : KernelFamily {
  static const ArithmeticKernels& host();

  /// For reals; and, but for div, for integers, whose y is always overwritten.
  virtual void combine(Arithmetic op, const Tensor& a, const Tensor& b, Into y) const = 0;
};

}  // namespace autodiff
