#include "core/backend.hpp"

#include <atomic>

#include "autodiff/core/cuda.hpp"
#include "core/fail.hpp"

namespace autodiff {
namespace {

std::atomic<const DeviceBackend*> replacement;
std::atomic<bool> tf32;
std::atomic<bool> cudnn;

}  // namespace

#ifndef AUTODIFF_WITH_CUDA
const DeviceBackend* gpu::backend() { return nullptr; }
#endif

const DeviceBackend* device_backend() {
  const DeviceBackend* chosen = replacement;
  return chosen != nullptr ? chosen : gpu::backend();
}

void set_device_backend(const DeviceBackend* backend) { replacement = backend; }

const DeviceBackend& backend_of(Device device) {
  const DeviceBackend* backend = device_backend();
  if (backend == nullptr) {
    fail<DeviceError>("{} is not available: this build of autodiff has no CUDA backend", device);
  }
  return *backend;
}

int cuda_device_count() {
  const DeviceBackend* backend = device_backend();
  return backend != nullptr ? backend->device_count() : 0;
}

void synchronize(Device device) {
  if (!device.is_cpu()) backend_of(device).synchronize(device);
}

CudaOptions cuda_options() { return {.tf32 = tf32, .cudnn = cudnn}; }

void set_cuda_options(const CudaOptions& options) {
  tf32 = options.tf32;
  cudnn = options.cudnn;
}

}  // namespace autodiff
