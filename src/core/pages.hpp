#pragma once

// Memory from the system, on huge pages where that is possible. A training step walks through more
// tensors than the processor can translate the addresses of in pages of 4 KiB.

#include <cstddef>

namespace autodiff {

/// `bytes` is a size class of the allocator. Throws std::bad_alloc.
void* allocate_pages(std::size_t bytes);
void free_pages(void* memory, std::size_t bytes) noexcept;

}  // namespace autodiff
