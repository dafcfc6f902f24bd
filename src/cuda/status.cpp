#include "cuda/status.hpp"

#include "autodiff/core/cuda.hpp"
#include "core/fail.hpp"

namespace autodiff::gpu {
namespace {

std::string cuda_release(int version) {
  return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
}

std::string why_no_device(cudaError_t status) {
  if (status == cudaErrorNoDevice) return "the NVIDIA driver finds no GPU";
  if (status != cudaErrorInsufficientDriver && status != cudaErrorStubLibrary) {
    return fmt::format("CUDA did not start: {}", cudaGetErrorString(status));
  }
  int version = 0;
  if (cudaDriverGetVersion(&version) != cudaSuccess || version == 0) {
    return "no NVIDIA driver is installed";
  }
  return fmt::format("the NVIDIA driver is for {}, but this build needs CUDA {}",
                     cuda_release(version), CUDART_VERSION / 1000);
}

std::string why_no_code(cudaError_t status) {
  int device = 0, major = 0, minor = 0, driver = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
  cudaDriverGetVersion(&driver);
  const std::string rebuild =
      fmt::format("build with -DCMAKE_CUDA_ARCHITECTURES={}{}", major, minor);
  const std::string lack =
      fmt::format("this build has no machine code for cuda:{}, of compute capability {}.{}", device,
                  major, minor);
  if (status == cudaErrorNoKernelImageForDevice) return fmt::format("{}; {}", lack, rebuild);
  return fmt::format("{}, and a driver for {} cannot compile PTX from {}; update the driver, or {}",
                     lack, cuda_release(driver), cuda_release(CUDART_VERSION), rebuild);
}

}  // namespace

void throw_status(cudaError_t status, std::string_view call) {
  forget_last_error();
  if (status == cudaErrorMemoryAllocation) fail<OutOfMemoryError>("{}: out of memory", call);
  const bool lacks_code =
      status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion;
  fail<DeviceError>("{} failed: {} (CUDA error {})", call,
                    lacks_code ? why_no_code(status) : cudaGetErrorString(status),
                    static_cast<int>(status));
}

int device_count() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  forget_last_error();
  return 0;
}

void require_device(Device device) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    forget_last_error();
    fail<DeviceError>("{} is not available: {}", device, why_no_device(status));
  }
  if (device.index() >= count) {
    fail<DeviceError>("{} is not available: the driver finds {} GPU{}", device, count,
                      count == 1 ? "" : "s");
  }
}

void make_current(Device device) {
  int current = 0;
  check(cudaGetDevice(&current), "cudaGetDevice");
  if (current != device.index()) check(cudaSetDevice(device.index()), "cudaSetDevice");
}

}  // namespace autodiff::gpu
