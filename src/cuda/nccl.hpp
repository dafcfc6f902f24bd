#pragma once

namespace autodiff::gpu {

/// Binds every function of NCCL that the backend calls, and returns its version, as in 22809.
/// Throws DeviceError if that fails. Defined only with AUTODIFF_WITH_NCCL.
int load_nccl();

}  // namespace autodiff::gpu
