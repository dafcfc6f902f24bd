#pragma once

#include "kernels/backend.hpp"

namespace autodiff::gpu {

/// The device's implementation of one of the interfaces in src/kernels.
template <class Family>
const KernelFamily& implementation();

}  // namespace autodiff::gpu

/// Ends a family's source file, inside the namespace.
#define AUTODIFF_DEVICE_KERNELS(Family, Implementation) \
  template <>                                           \
  const KernelFamily& implementation<Family>() {        \
    static const Implementation only;                   \
    return only;                                        \
  }
