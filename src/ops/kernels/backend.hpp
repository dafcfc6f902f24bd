#pragma once

// A backend implements one interface per family of ops, each declared in this folder. Kernels get
// operands that are already validated and allocated. They check only what needs the elements, such
// as the range of an index.

#include "autodiff/core/device.hpp"
#include "core/fail.hpp"

namespace autodiff {

/// The base of every family's interface. Implementations are stateless.
class KernelFamily {
 public:
  virtual ~KernelFamily() = default;
};

/// The family's kernels for a device: `kernels<WindowKernels>(x.device()).seq2col(...)`.
template <class Family>
const Family& kernels(Device device) {
  if (!device.is_cpu()) fail<DeviceError>("this build of autodiff has no kernels for {}", device);
  return Family::host();
}

}  // namespace autodiff
