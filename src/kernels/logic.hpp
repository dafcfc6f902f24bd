#pragma once

#include "autodiff/core/tensor.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// `same` is `equal`, but true of two NaNs as well.
enum class Comparison { equal, not_equal, less, less_equal, same };

/// Operands of any dtype, which broadcast to the shape of y.
struct LogicKernels : KernelFamily {
  static const LogicKernels& host();

  virtual void compare(Comparison op, const Tensor& a, const Tensor& b, Tensor& y) const = 0;
  virtual void where(const Tensor& condition, const Tensor& a, const Tensor& b,
                     Tensor& y) const = 0;
};

}  // namespace autodiff
