#pragma once

#include "autodiff/core/into.hpp"
#include "autodiff/core/ragged.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

struct WindowKernels : KernelFamily {
  static const WindowKernels& host();

  virtual void seq2col(const Tensor& x, Index window, const Layout& layout, Tensor& y) const = 0;
  virtual void backprop_seq2col(const Tensor& dy, Index window, const Layout& layout,
                                Into dx) const = 0;
};

}  // namespace autodiff
