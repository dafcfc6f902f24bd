#pragma once

#include "autodiff/kernels/position.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

struct PositionKernels : KernelFamily {
  static const PositionKernels& host();

  /// y = x + the encoding. An undefined x counts as zeros.
  virtual void add_positions(const Tensor& x, const PositionOptions& options, const Layout& layout,
                             Tensor& y) const = 0;
};

}  // namespace autodiff
