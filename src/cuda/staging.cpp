#include "cuda/staging.hpp"

#include <algorithm>
#include <cstring>

#include "cuda/status.hpp"

namespace autodiff::gpu {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{4} << 20;
constexpr std::size_t max_chunks = 16;  // with this many in flight, an upload blocks
constexpr std::size_t alignment = 256;

bool has_passed(cudaEvent_t event) {
  const cudaError_t status = cudaEventQuery(event);
  if (status == cudaErrorNotReady) {
    forget_last_error();
    return false;
  }
  check(status, "cudaEventQuery");
  return true;
}

}  // namespace

void Staging::upload(void* destination, const void* source, std::size_t bytes,
                     cudaStream_t stream) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t done = 0; done < bytes;) {
    if (room_ == 0) start_chunk(stream);
    const std::size_t count = std::min(room_, bytes - done);
    char* pinned = chunks_.back().memory + (chunk_bytes - room_);
    std::memcpy(pinned, static_cast<const char*>(source) + done, count);
    check(cudaMemcpyAsync(static_cast<char*>(destination) + done, pinned, count,
                          cudaMemcpyHostToDevice, stream),
          "cudaMemcpyAsync");
    room_ = (room_ - count) / alignment * alignment;
    done += count;
  }
}

void Staging::start_chunk(cudaStream_t stream) {
  if (!chunks_.empty()) check(cudaEventRecord(chunks_.back().copied, stream), "cudaEventRecord");
  if (chunks_.size() == max_chunks) {
    check(cudaEventSynchronize(chunks_.front().copied), "cudaEventSynchronize");
  }
  if (!chunks_.empty() && has_passed(chunks_.front().copied)) {
    std::rotate(chunks_.begin(), chunks_.begin() + 1, chunks_.end());
  } else {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, chunk_bytes), "cudaMallocHost");
    Chunk chunk{static_cast<char*>(memory)};
    check(cudaEventCreateWithFlags(&chunk.copied, cudaEventDisableTiming), "cudaEventCreate");
    chunks_.push_back(chunk);
  }
  room_ = chunk_bytes;
}

}  // namespace autodiff::gpu
