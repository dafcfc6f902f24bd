#pragma once

// A backend implements one interface per family of ops, each declared in this folder. Kernels get
// operands that are already validated and allocated. They check only what needs the elements, such
// as the range of an index: the host throws at once, and a device at its next wait.

#include "core/backend.hpp"

namespace autodiff {

/// The base of every family's interface. Implementations are stateless.
class KernelFamily {
 public:
  virtual ~KernelFamily() = default;
};

/// The family's kernels for a device: `kernels<WindowKernels>(x.device()).seq2col(...)`.
template <class Family>
const Family& kernels(Device device) {
  if (device.is_cpu()) return Family::host();
  return static_cast<const Family&>(backend_of(device).kernels(typeid(Family)));
}

}  // namespace autodiff
