#pragma once

#include <algorithm>

#include "autodiff/kernels/loss.hpp"
#include "kernels/backend.hpp"
#include "kernels/formulas/formula.hpp"

namespace autodiff {

/// What a reduction multiplies each of `count` losses by.
constexpr double reduction_scale(Reduction reduction, Index count) {
  return reduction == Reduction::mean ? 1 / static_cast<double>(std::max<Index>(1, count)) : 1;
}

/// Each row gives the cosine, or 1 minus it if `distance` is set.
struct CosineForm {
  bool distance;
  Reduction reduction;
};

/// The losses that compare two real arrays. `formula` is one of the `ElementLosses`.
struct LossKernels : KernelFamily {
  static const LossKernels& host();

  virtual void element_loss(const FormulaCall& formula, const Tensor& a, const Tensor& b,
                            Reduction reduction, Tensor& loss) const = 0;
  virtual void backprop_element_loss(const FormulaCall& formula, const Tensor& dy, const Tensor& a,
                                     const Tensor& b, Reduction reduction, Into da,
                                     Into db) const = 0;

  virtual void cosine(const Tensor& a, const Tensor& b, CosineForm form, Tensor& y) const = 0;
  virtual void backprop_cosine(const Tensor& dy, const Tensor& a, const Tensor& b, CosineForm form,
                               Into da, Into db) const = 0;
};

}  // namespace autodiff
