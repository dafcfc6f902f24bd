#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/system_error.h>

#include "cuda/algorithms.hpp"
#include "cuda/context.hpp"

namespace autodiff::gpu {
namespace {

/// By default Thrust takes its temporaries from cudaMalloc, and cudaFree synchronizes the device.
struct PoolAllocator {
  using value_type = char;

  char* allocate(std::size_t bytes) const { return static_cast<char*>(owner->allocate(bytes)); }
  void deallocate(char* memory, std::size_t /*bytes*/) const {
    if (memory != nullptr) owner->free(memory);
  }

  Context* owner;
};

struct Larger {
  __host__ __device__ std::int32_t operator()(std::int32_t a, std::int32_t b) const {
    return a < b ? b : a;
  }
};

template <class Algorithm>
void run(Device device, std::string_view name, const Algorithm& algorithm) {
  PoolAllocator allocator{&context(device)};
  make_current(device);
  try {
    algorithm(thrust::cuda::par_nosync(allocator).on(allocator.owner->stream()));
  } catch (const thrust::system_error& error) {
    throw_status(static_cast<cudaError_t>(error.code().value()), name);
  }
}

}  // namespace

void stable_sort_by_key(Device device, std::uint32_t* keys, std::uint32_t* values, Index count) {
  if (count < 2) return;
  run(device, "Thrust's sort",
      [&](const auto& policy) { thrust::stable_sort_by_key(policy, keys, keys + count, values); });
}

void running_maximum(Device device, std::int32_t* values, Index count) {
  if (count < 2) return;
  run(device, "Thrust's scan", [&](const auto& policy) {
    thrust::inclusive_scan(policy, values, values + count, values, Larger());
  });
}

}  // namespace autodiff::gpu
