#pragma once

#include <atomic>
#include <mutex>
#include <span>

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "cuda/faults.hpp"
#include "cuda/staging.hpp"
#include "cuda/status.hpp"

namespace autodiff::gpu {

/// A device's one stream and one memory pool, which all threads share.
class Context {
 public:
  explicit Context(Device device);

  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  /// As many threads as the device runs at once.
  [[nodiscard]] Index resident_threads() const { return resident_threads_; }

  /// The calling thread's fault slot, in device memory.
  [[nodiscard]] Fault* fault() { return faults_ + fault_owners_.own_slot(); }

  [[nodiscard]] void* allocate(std::size_t bytes);
  void free(void* memory) noexcept;

  /// Releases the unused memory of every device's pool.
  static void release_cached_memory();

  void clear(void* memory, std::size_t bytes);
  void copy(void* destination, const void* source, std::size_t bytes);
  void upload(void* destination, const void* source, std::size_t bytes);

  /// The only calls that wait for the stream. They throw ValueError if a kernel reported a fault.
  void download(void* destination, const void* source, std::size_t bytes);
  void wait() { download(nullptr, nullptr, 0); }

 private:
  Device device_;
  Index resident_threads_ = 0;
  cudaStream_t stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
  Staging staging_;
  Fault* faults_ = nullptr;
  Fault* faults_on_host_ = nullptr;  // pinned
  FaultOwners fault_owners_;
  std::mutex wait_mutex_;
  std::atomic<cudaError_t> failed_free_ = cudaSuccess;
};

inline Context& context(Device device) { return per_device<Context>(device); }

/// Device memory for values that are not tensor elements. Like a tensor, it may be destroyed as
/// soon as the last kernel that uses it has been launched.
template <class Value>
class Buffer {
 public:
  Buffer(Device device, Index count)
      : bytes_(empty({count, sizeof(Value)}, DType::boolean, device)),
        data_(output<Value>(bytes_)) {}

  Buffer(Device device, std::span<const Value> values) : Buffer(device, std::ssize(values)) {
    context(device).upload(data_, values.data(), values.size_bytes());
  }

  [[nodiscard]] Value* data() const { return data_; }

 private:
  Tensor bytes_;
  Value* data_;
};

}  // namespace autodiff::gpu
