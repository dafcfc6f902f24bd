#pragma once

// The number of CUDA devices, waiting for them, and their settings. All of it may be called in any
// build.

#include "autodiff/core/device.hpp"
#include "autodiff/core/error.hpp"

namespace autodiff {

/// A device has no room for a tensor. It stays usable: free something, or try a smaller batch.
class OutOfMemoryError : public DeviceError {
  using DeviceError::DeviceError;
};

/// The number of CUDA devices; 0 without a driver, or in a build without the CUDA backend.
int cuda_device_count();

/// Ops on a CUDA device return before they have run. This waits for them, and throws ValueError if
/// one met an index out of range. So does whatever reads a result: `item`, `to_vector`, a copy to
/// the host, an optimizer's step. For the host it does nothing.
void synchronize(Device device);

/// Settings of the CUDA backend, for the whole process.
struct CudaOptions {
  /// Lets float32 products round their operands to 11 significant bits, for the tensor cores.
  bool tf32 = false;

  /// Runs recurrent layers through cuDNN instead of the library's own kernels.
  bool cudnn = false;
};

/// The settings in force.
CudaOptions cuda_options();

/// Changes them for every device and thread, from the next op on.
void set_cuda_options(const CudaOptions& options);

}  // namespace autodiff
