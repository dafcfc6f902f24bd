#pragma once

#include "autodiff/core/into.hpp"
#include "kernels/backend.hpp"
#include "kernels/formulas/formula.hpp"

namespace autodiff {

/// `formula` is one of the `Activations`. A destination may be one of the operands.
struct ActivationKernels : KernelFamily {
  static const ActivationKernels& host();

  virtual void activate(const FormulaCall& formula, const Tensor& x, Into y) const = 0;

  /// `saved` is the input or the output, whichever the formula's slope takes. dy broadcasts to it.
  virtual void backprop(const FormulaCall& formula, const Tensor& dy, const Tensor& saved,
                        Into dx) const = 0;
};

}  // namespace autodiff
