#pragma once

// The caching allocator behind host tensors. Sizes round up to one of four classes per power of
// two, and freed blocks wait in their class for the next request.

#include <cstddef>
#include <cstdint>

namespace autodiff {

inline constexpr std::size_t block_alignment = 64;

struct HostBlock {
  void* memory;
  std::int16_t size_class;
};

HostBlock allocate_block(std::size_t bytes);
void free_block(HostBlock block) noexcept;

/// For tests: fills new blocks with NaN, so that a kernel that leaves output unwritten shows.
void set_poison_new_blocks(bool poison);

}  // namespace autodiff
