#pragma once

#include "autodiff/core/into.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

struct AccumulateKernels : KernelFamily {
  static const AccumulateKernels& host();

  /// The source broadcasts to the destination.
  virtual void accumulate(const Tensor& source, double scale, Into destination) const = 0;
};

}  // namespace autodiff
