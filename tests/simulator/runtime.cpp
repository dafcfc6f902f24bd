// The CUDA runtime's functions, as far as the backend calls them. prelude.hpp renames them.

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <utility>
#include <vector>

#include "core/backend.hpp"
#include "simulator/machine.hpp"

// NVIDIA's handles point to these.

struct CUstream_st {
  /// Until that much work has been done since the stream began.
  void run_until(std::size_t goal) {
    const autodiff::simulator::memory::Access access(device);
    for (; done < goal; ++done, queue.pop_front()) queue.front()();
  }

  [[nodiscard]] std::size_t enqueued() const { return done + queue.size(); }

  int device;
  std::deque<std::function<void()>> queue;
  std::size_t done = 0;
};

struct CUevent_st {
  cudaStream_t stream = nullptr;
  std::size_t position = 0;
};

struct CUmemPoolHandle_st {
  int device;
};

namespace autodiff::simulator {
namespace {

constexpr int gpu_count = 2;

thread_local int current_device = 0;
thread_local cudaError_t last_error = cudaSuccess;

cudaError_t failing(cudaError_t status) { return last_error = status; }

/// Sizes by address, of pinned memory and of device memory that has not been given back.
using Blocks = std::map<const char*, std::size_t>;

struct Ledger {
  Blocks pinned;
  Blocks allocated;
  std::size_t allocated_bytes = 0;
};

Ledger& ledger() {
  static auto* const only = new Ledger;
  return *only;
}

bool within(const Blocks& blocks, const void* address, std::size_t bytes) {
  const auto* begin = static_cast<const char*>(address);
  const auto after = blocks.upper_bound(begin);
  return after != blocks.begin() &&
         begin + bytes <= std::prev(after)->first + std::prev(after)->second;
}

void require_on_device(const void* address, std::size_t bytes) {
  if (!within(ledger().allocated, address, bytes) ||
      !memory::holds(current_device, address, bytes)) {
    fault("a copy or a memset reaches outside this device's allocations");
  }
}

}  // namespace

void install() { set_device_backend(gpu::backend()); }

Settings& settings() {
  static Settings only;
  return only;
}

Counters& counters() {
  static Counters only;
  return only;
}

void fault(std::string_view what) {
  std::fprintf(stderr, "simulated device: %.*s\n", static_cast<int>(what.size()), what.data());
  std::abort();
}

std::unique_lock<std::recursive_mutex> lock_machine() {
  static auto* const mutex = new std::recursive_mutex;
  return std::unique_lock(*mutex);
}

void enqueue(cudaStream_t stream, std::function<void()> work) {
  constexpr std::size_t queue_limit = 2048;
  const auto lock = lock_machine();
  if (stream == nullptr) fault("work was put on the default stream");
  if (stream->device != current_device) fault("work was put on another device's stream");
  stream->queue.push_back(std::move(work));
  if (stream->queue.size() > queue_limit) stream->run_until(stream->done + queue_limit / 2);
}

void enqueue_library_call(cudaStream_t stream, std::function<void()> work) {
  const auto lock = lock_machine();
  ++counters().library_calls;
  enqueue(stream, std::move(work));
}

}  // namespace autodiff::simulator

using namespace autodiff::simulator;

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t /*error*/) { return "a simulated error"; }

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  *driverVersion = settings().has_driver ? CUDART_VERSION : 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (!settings().has_driver) return failing(cudaErrorInsufficientDriver);
  if (!settings().has_gpus) return failing(cudaErrorNoDevice);
  *count = gpu_count;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_device;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= gpu_count) return failing(cudaErrorInvalidDevice);
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  switch (attr) {
    case cudaDevAttrMultiProcessorCount: *value = device == 0 ? 3 : 1; break;
    case cudaDevAttrMaxThreadsPerMultiProcessor: *value = device == 0 ? 256 : 64; break;
    case cudaDevAttrComputeCapabilityMajor: *value = 7; break;
    case cudaDevAttrComputeCapabilityMinor: *value = 5; break;
    case cudaDevAttrMemoryPoolsSupported: *value = 1; break;
    default: return failing(cudaErrorInvalidValue);
  }
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned /*flags*/) {
  *pStream = new CUstream_st{current_device};
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto lock = lock_machine();
  ++counters().waits;
  stream->run_until(stream->enqueued());
  return cudaSuccess;
}

// Work that is still queued is not ready this time, and is done by the next.
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  const auto lock = lock_machine();
  if (stream->queue.empty()) return cudaSuccess;
  cudaStreamSynchronize(stream);
  return cudaErrorNotReady;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const auto lock = lock_machine();
  *event = {stream, stream->enqueued()};
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  const auto lock = lock_machine();
  const bool passed = event->stream == nullptr || event->stream->done >= event->position;
  return passed ? cudaSuccess : failing(cudaErrorNotReady);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const auto lock = lock_machine();
  ++counters().waits;
  if (event->stream != nullptr) event->stream->run_until(event->position);
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** ptr, std::size_t size) {
  const auto lock = lock_machine();
  *ptr = new char[size];
  ledger().pinned[static_cast<char*>(*ptr)] = size;
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* poolProps) {
  if (poolProps->allocType != cudaMemAllocationTypePinned ||
      poolProps->location.type != cudaMemLocationTypeDevice) {
    return failing(cudaErrorInvalidValue);
  }
  *memPool = new CUmemPoolHandle_st{poolProps->location.id};
  return cudaSuccess;
}

// The simulated pools keep nothing, so these two have nothing to do.

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attr*/,
                                    void* /*value*/) {
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t /*pool*/, std::size_t /*kept*/) { return cudaSuccess; }

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const auto lock = lock_machine();
  *total = settings().memory_bytes;
  *free = *total - std::min(*total, ledger().allocated_bytes);
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** ptr, std::size_t size, cudaMemPool_t memPool,
                                    cudaStream_t /*stream*/) {
  const auto lock = lock_machine();
  if (ledger().allocated_bytes + size > settings().memory_bytes) {
    return failing(cudaErrorMemoryAllocation);
  }
  *ptr = memory::allocate(memPool->device, size);
  ledger().allocated[static_cast<char*>(*ptr)] = size;
  counters().bytes_in_use = static_cast<std::int64_t>(ledger().allocated_bytes += size);
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t hStream) {
  const auto lock = lock_machine();
  const auto freed = ledger().allocated.extract(static_cast<char*>(devPtr));
  if (freed.empty()) fault("memory was freed that is not allocated");
  counters().bytes_in_use = static_cast<std::int64_t>(ledger().allocated_bytes -= freed.mapped());
  enqueue(hStream, [=] { memory::free(devPtr); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, std::size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const auto lock = lock_machine();
  if (kind != cudaMemcpyDeviceToHost) require_on_device(dst, count);
  if (kind != cudaMemcpyHostToDevice) require_on_device(src, count);
  if (kind == cudaMemcpyHostToDevice && !within(ledger().pinned, src, count)) {
    fault("an upload comes from memory that is not pinned, and so may wait");
  }
  if (within({{static_cast<char*>(dst), count}}, src, 1) ||
      within({{static_cast<const char*>(src), count}}, dst, 1)) {
    fault("the two sides of a copy overlap");
  }
  enqueue(stream, [=] { std::memcpy(dst, src, count); });
  return cudaSuccess;
}

cudaError_t cudaMemset2DAsync(void* devPtr, std::size_t pitch, int value, std::size_t width,
                              std::size_t height, cudaStream_t stream) {
  const auto lock = lock_machine();
  if (width > pitch) return failing(cudaErrorInvalidPitchValue);
  require_on_device(devPtr, (height - 1) * pitch + width);
  enqueue(stream, [=] {
    for (std::size_t row = 0; row < height; ++row) {
      std::memset(static_cast<char*>(devPtr) + row * pitch, value, width);
    }
  });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, std::size_t count, cudaStream_t stream) {
  return cudaMemset2DAsync(devPtr, count, value, count, 1, stream);
}
