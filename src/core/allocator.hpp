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

/// For a block that was asked for with that many bytes, at most 16 KiB.
void free_small_block(void* memory, std::size_t bytes) noexcept;

/// For a container that never holds more than 16 KiB.
template <class T>
struct SmallBlocks {
  using value_type = T;

  static T* allocate(std::size_t count) {
    return static_cast<T*>(allocate_block(count * sizeof(T)).memory);
  }
  static void deallocate(T* items, std::size_t count) {
    free_small_block(items, count * sizeof(T));
  }
  friend bool operator==(SmallBlocks, SmallBlocks) = default;
};

/// For tests: fills new blocks with NaN, so that a kernel that leaves output unwritten shows.
void set_poison_new_blocks(bool poison);

}  // namespace autodiff
