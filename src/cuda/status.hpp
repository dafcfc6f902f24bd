#pragma once

// Checking calls of the CUDA runtime, and choosing the device that they go to.

#include <cuda_runtime_api.h>

#include <array>
#include <atomic>
#include <mutex>
#include <string_view>

#include "autodiff/core/device.hpp"

namespace autodiff::gpu {

/// The runtime keeps an error until it is read, and would blame it on the next launch.
inline void forget_last_error() { static_cast<void>(cudaGetLastError()); }

[[noreturn]] void throw_status(cudaError_t status, std::string_view call);

/// Throws DeviceError, naming the call, unless it succeeded.
inline void check(cudaError_t status, std::string_view call) {
  if (status != cudaSuccess) throw_status(status, call);
}

/// The number of devices, or 0 if there is no driver.
int device_count();

/// Throws DeviceError, with the reason, if there is no such device.
void require_device(Device device);

/// Makes a device the thread's current one. Nothing puts the previous one back, because that would
/// start a context, of hundreds of megabytes, on a GPU that the program may not use.
void make_current(Device device);

/// The one `T(device)`, made on first use while the device is current. It is never destroyed, since
/// a static tensor may outlive any other static object.
template <class T>
T& per_device(Device device) {
  static std::array<std::atomic<T*>, 128> made;
  static std::mutex mutex;
  std::atomic<T*>& own = made[device.index()];
  if (T* existing = own) return *existing;
  const std::scoped_lock lock(mutex);
  if (own == nullptr) {
    require_device(device);
    make_current(device);
    own = new T(device);
  }
  return *own;
}

}  // namespace autodiff::gpu
