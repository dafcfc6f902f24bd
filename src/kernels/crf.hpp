#pragma once

#include "autodiff/kernels/crf.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// Tags are int64, and kernels check their range. There is at least one tag if there is a row.
struct CrfKernels : KernelFamily {
  static const CrfKernels& host();

  virtual void nll(const CRFScores& scores, const Tensor& tags, const Layout& layout,
                   Tensor& y) const = 0;
  virtual void backprop_nll(const Tensor& dy, const CRFScores& scores, const Tensor& tags,
                            const Layout& layout, const CRFGradients& into) const = 0;
  virtual void viterbi(const CRFScores& scores, const Layout& layout,
                       BestPaths<Tensor>& paths) const = 0;
};

}  // namespace autodiff
