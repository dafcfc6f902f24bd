#include "cuda/context.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "autodiff/core/cuda.hpp"
#include "core/fail.hpp"

namespace autodiff::gpu {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<Context*> contexts;
};

Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

int attribute(cudaDeviceAttr which, Device device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device.index()), "cudaDeviceGetAttribute");
  return value;
}

cudaMemPool_t make_pool(Device device) {
  if (attribute(cudaDevAttrMemoryPoolsSupported, device) == 0) {
    fail<DeviceError>("{} is not available: it has no memory pools", device);
  }
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device.index();
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "cudaMemPoolCreate");
  // By default a pool releases its free memory at every synchronization.
  std::uint64_t kept = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept),
        "cudaMemPoolSetAttribute");
  return pool;
}

}  // namespace

Context::Context(Device device)
    : device_(device),
      resident_threads_(attribute(cudaDevAttrMultiProcessorCount, device) *
                        attribute(cudaDevAttrMaxThreadsPerMultiProcessor, device)),
      pool_(make_pool(device)) {
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreate");
  constexpr std::size_t fault_bytes = FaultOwners::capacity * sizeof(Fault);
  faults_ = static_cast<Fault*>(allocate(fault_bytes));
  clear(faults_, fault_bytes);
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, fault_bytes), "cudaMallocHost");
  faults_on_host_ = static_cast<Fault*>(pinned);
  const std::scoped_lock lock(registry().mutex);
  registry().contexts.push_back(this);
}

void* Context::allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  make_current(device_);
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_);
  if (status == cudaErrorMemoryAllocation) {
    forget_last_error();
    std::size_t unused = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&unused, &total), "cudaMemGetInfo");
    const auto mebibytes = [](std::size_t count) { return static_cast<double>(count) / 0x1p20; };
    fail<OutOfMemoryError>(
        "{} is out of memory: a tensor needs {:.1f} MiB, and {:.1f} of {:.1f} MiB are free",
        device_, mebibytes(bytes), mebibytes(unused), mebibytes(total));
  }
  check(status, "cudaMallocFromPoolAsync");
  return memory;
}

// A destructor cannot throw, so the next synchronization reports a failure.
void Context::free(void* memory) noexcept {
  try {
    make_current(device_);
    if (const cudaError_t status = cudaFreeAsync(memory, stream_); status != cudaSuccess) {
      failed_free_ = status;
      forget_last_error();
    }
  } catch (const DeviceError&) {
    failed_free_ = cudaErrorInvalidDevice;
  }
}

void Context::release_cached_memory() {
  const std::scoped_lock lock(registry().mutex);
  for (const Context* each : registry().contexts) {
    make_current(each->device_);
    check(cudaStreamSynchronize(each->stream_), "cudaStreamSynchronize");
    check(cudaMemPoolTrimTo(each->pool_, 0), "cudaMemPoolTrimTo");
  }
}

void Context::clear(void* memory, std::size_t bytes) {
  if (bytes == 0) return;
  make_current(device_);
  check(cudaMemsetAsync(memory, 0, bytes, stream_), "cudaMemsetAsync");
}

void Context::copy(void* destination, const void* source, std::size_t bytes) {
  if (bytes == 0) return;
  make_current(device_);
  check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToDevice, stream_),
        "cudaMemcpyAsync");
}

void Context::upload(void* destination, const void* source, std::size_t bytes) {
  make_current(device_);
  staging_.upload(destination, source, bytes, stream_);
}

void Context::download(void* destination, const void* source, std::size_t bytes) {
  make_current(device_);
  const std::scoped_lock lock(wait_mutex_);
  // Copy the faults first: the copy into pageable memory is what synchronizes the stream.
  const std::span faults(faults_on_host_, fault_owners_.slots_used());
  if (!faults.empty()) {
    check(cudaMemcpyAsync(faults.data(), faults_, faults.size_bytes(), cudaMemcpyDeviceToHost,
                          stream_),
          "cudaMemcpyAsync");
  }
  if (bytes > 0) {
    check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToHost, stream_),
          "cudaMemcpyAsync");
  }
  check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  check(failed_free_.exchange(cudaSuccess), "cudaFreeAsync");
  for (std::size_t slot = 0; slot < faults.size(); ++slot) {
    if (faults[slot].message != 0) clear(faults_ + slot, sizeof(Fault));
  }
  if (const std::string error = fault_owners_.report(faults); !error.empty()) {
    fail<ValueError>("{} (found on {}, after the op had returned)", error, device_);
  }
}

}  // namespace autodiff::gpu
