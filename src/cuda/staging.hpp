#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <deque>
#include <mutex>

namespace autodiff::gpu {

/// Asynchronous uploads. The bytes go into pinned memory, from which the stream copies them
/// later. A chunk of that memory is reused once the event after its last copy has completed.
class Staging {
 public:
  /// The stream's device must be current. `source` may change as soon as this returns.
  void upload(void* destination, const void* source, std::size_t bytes, cudaStream_t stream);

 private:
  struct Chunk {
    char* memory = nullptr;
    cudaEvent_t copied = nullptr;
  };

  void start_chunk(cudaStream_t stream);

  std::mutex mutex_;
  std::deque<Chunk> chunks_;  // oldest first; the last is being filled
  std::size_t room_ = 0;
};

}  // namespace autodiff::gpu
