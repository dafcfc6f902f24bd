#include "engine/heap.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include "autodiff/core/runtime.hpp"

namespace {

// More than any test needs. A system that overcommits might grant it, and sanitizers would abort.
constexpr std::size_t largest_block = std::size_t{1} << 36;

std::atomic<std::int64_t> live{0};
thread_local std::int64_t successes_left = -1;  // negative for no limit
thread_local bool keeps_failing = false;
thread_local bool failed = false;

void* try_allocate(std::size_t size, std::align_val_t alignment = {}) noexcept {
  if (successes_left == 0) {
    failed = true;
    if (!keeps_failing) successes_left = -1;
    return nullptr;
  }
  if (successes_left > 0) --successes_left;
  if (size > largest_block) return nullptr;
  void* memory = nullptr;
  const auto boundary = std::max(static_cast<std::size_t>(alignment), alignof(std::max_align_t));
  if (posix_memalign(&memory, boundary, std::max<std::size_t>(size, 1)) != 0) return nullptr;
  ++live;
  return memory;
}

void* allocate(std::size_t size, std::align_val_t alignment = {}) {
  void* memory = try_allocate(size, alignment);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void release(void* memory) noexcept {
  if (memory != nullptr) --live;
  std::free(memory);
}

}  // namespace

// Arrays follow these, or else a sanitizer has both their new and their delete.
void* operator new(std::size_t size) { return allocate(size); }
void* operator new(std::size_t size, std::align_val_t at) { return allocate(size, at); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return try_allocate(size); }
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { release(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { release(memory); }

namespace autodiff::test {

std::int64_t live_allocations() {
  release_cached_memory();
  return live;
}

FailingHeap::FailingHeap(std::int64_t first, Failure failure) {
  release_cached_memory();  // so that tensors come from the heap too
  successes_left = first;
  failed = false;
  keeps_failing = failure == Failure::from_then_on;
}

bool FailingHeap::has_failed() { return failed; }

FailingHeap::~FailingHeap() { successes_left = -1; }

}  // namespace autodiff::test
