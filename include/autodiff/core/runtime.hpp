#pragma once

// Settings of the whole process: threads, instruction set and cached memory.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace autodiff {

/// The most threads that one host kernel uses. Results do not depend on it. The default is the
/// number of cores that CPU affinity and the container's quota allow, or OMP_NUM_THREADS if set.
int threads();

/// Sets that number, from 1 to 1024; 0 restores the default.
void set_threads(int count);

/// The instruction sets that this build has kernels for and this processor runs, fastest first.
std::vector<std::string> instruction_sets();

/// The one in use; by default the fastest. Results differ between sets by rounding.
std::string instruction_set();

/// Chooses one of `instruction_sets()`. Call it while no kernel is running.
void set_instruction_set(std::string_view name);

/// The counters of the allocator for host tensors.
struct MemoryStats {
  std::size_t reserved_bytes = 0;      ///< Held for host tensors, in use or cached.
  std::size_t system_allocations = 0;  ///< Requests so far that the cache could not serve.
};

/// Their present values, for the whole process.
MemoryStats memory_stats();

/// Returns cached tensor memory to the system, apart from the small blocks that other threads hold.
void release_cached_memory();

}  // namespace autodiff
