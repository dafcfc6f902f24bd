#pragma once

// All that the library asks of a device other than the host. Work runs in the order of the calls,
// but may run after they have returned.

#include <cstddef>
#include <typeinfo>

#include "autodiff/core/tensor.hpp"

namespace autodiff {

class KernelFamily;

class DeviceBackend {
 public:
  virtual ~DeviceBackend() = default;

  [[nodiscard]] virtual int device_count() const = 0;

  /// Null for 0 bytes. Throws DeviceError if there is no such device.
  [[nodiscard]] virtual void* allocate(Device device, std::size_t bytes) const = 0;
  virtual void free(Device device, void* memory) const noexcept = 0;
  virtual void release_cached_memory() const = 0;

  /// The tensors agree in size and type, and at least one is on a device. They may overlap.
  virtual void copy(const Tensor& source, Tensor& destination) const = 0;
  virtual void convert(const Tensor& source, Tensor& destination) const = 0;
  virtual void fill(Tensor& tensor, double value) const = 0;

  /// Sets the int32 marks[i] to 1 for each int64 index i that lies within them.
  virtual void mark(const Tensor& indices, Tensor& marks) const = 0;

  virtual void synchronize(Device device) const = 0;

  /// The implementation of one of the interfaces in kernels.
  [[nodiscard]] virtual const KernelFamily& kernels(const std::type_info& family) const = 0;
};

/// Throws DeviceError in a build without one.
const DeviceBackend& backend_of(Device device);

/// The same, or null.
const DeviceBackend* device_backend();

/// For tests: puts another in its place, before any tensor is on a device.
void set_device_backend(const DeviceBackend* backend);

namespace gpu {

/// The one function that a build without CUDA swaps; it then returns null.
const DeviceBackend* backend();

}  // namespace gpu
}  // namespace autodiff
