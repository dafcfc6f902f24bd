#pragma once

#include "kernels/backend.hpp"
#include "kernels/strides.hpp"

namespace autodiff {

struct ScanKernels : KernelFamily {
  static const ScanKernels& host();

  /// y[k] = factors[k] y[k - 1] + terms[k] along the middle axis, from y[-1] = 0; in `reverse`, k
  /// counts from the end. Without factors this is a running sum. Without terms it is a running
  /// product, from y[-1] = 1. For reals and 64-bit integers.
  virtual void scan(const Tensor& factors, const Tensor& terms, Around sizes, bool reverse,
                    Tensor& y) const = 0;
};

}  // namespace autodiff
