#pragma once

#include "kernels/backend.hpp"
#include "kernels/strides.hpp"

namespace autodiff {

struct ScanKernels : KernelFamily {
  static const ScanKernels& host();

  /// y[k + 1] = factors[k] y[k] + terms[k] along the middle axis, from y[0] = 0; in `reverse`, k
  /// counts from the end. Without terms, y[0] = 1, and y[k] is the product of the earlier factors.
  /// Without factors, y[k] is the sum of the terms up to and including its own. For reals and
  /// 64-bit integers.
  virtual void scan(const Tensor& factors, const Tensor& terms, Around sizes, bool reverse,
                    Tensor& y) const = 0;
};

}  // namespace autodiff
