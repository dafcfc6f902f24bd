#pragma once

#include "autodiff/core/into.hpp"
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

  /// The real x where the condition equals `wanted`, and 0 elsewhere. If y is smaller than they
  /// are, the results are summed into it. y may be x.
  virtual void mask(const Tensor& condition, bool wanted, const Tensor& x, Into y) const = 0;
};

}  // namespace autodiff
