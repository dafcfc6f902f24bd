#pragma once

#include "autodiff/kernels/maxout.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// A kernel that meets a `which` outside the pieces reports it without writing anything.
struct MaxoutKernels : KernelFamily {
  static const MaxoutKernels& host();

  virtual void maxout(const Tensor& x, MaxoutResult& result) const = 0;
  virtual void backprop_maxout(const Tensor& dy, const Tensor& which, Into dx) const = 0;
};

}  // namespace autodiff
