#pragma once

// A backend implements one interface per family of ops, each declared in this folder. Kernels get
// operands that are already validated and allocated. They check only what needs the elements, such
// as the range of an index: the host throws at once, and a device at its next wait.

#include "autodiff/core/create.hpp"
#include "autodiff/core/into.hpp"
#include "autodiff/core/ragged.hpp"
#include "core/backend.hpp"
#include "core/observer.hpp"

namespace autodiff {

/// The base of every family's interface. Implementations are stateless.
class KernelFamily {
 public:
  virtual ~KernelFamily() = default;
};

/// The family's kernels for a device: `kernels<WindowKernels>(x.device()).seq2col(...)`.
template <class Family>
const Family& kernels(Device device) {
  if (!device.is_cpu()) {
    return static_cast<const Family&>(backend_of(device).kernels(typeid(Family)));
  }
  if (Observer* observer = Observer::current()) [[unlikely]] {
    if (const KernelFamily* recorder = observer->kernels(typeid(Family))) {
      return static_cast<const Family&>(*recorder);
    }
  }
  return Family::host();
}

/// An unset tensor of that shape, with the type and device of `other`.
inline Tensor empty_like(const Tensor& other, const Shape& shape) {
  return empty(shape, other.dtype(), other.device());
}

/// Zeroes a prepared destination that is to be overwritten, for kernels that can only add.
inline void clear_unless_adding(Into into) {
  if (into && into.write == Write::overwrite) into.tensor->fill(0);
}

}  // namespace autodiff
