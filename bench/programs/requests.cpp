#include "requests.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include "autodiff/core/runtime.hpp"

namespace {

std::atomic<bool> counting{false};  // so that timed calls do not pay for an atomic addition
std::atomic<std::size_t> news{0};

void* try_allocate(std::size_t size, std::align_val_t alignment = {}) noexcept {
  if (counting.load(std::memory_order_relaxed)) ++news;
  const auto boundary = static_cast<std::size_t>(alignment);
  size = std::max<std::size_t>(size, 1);
  if (boundary <= alignof(std::max_align_t)) return std::malloc(size);
  void* memory = nullptr;
  return posix_memalign(&memory, boundary, size) == 0 ? memory : nullptr;
}

void* allocate(std::size_t size, std::align_val_t alignment = {}) {
  void* memory = try_allocate(size, alignment);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

}  // namespace

// The standard library's other forms call these.
void* operator new(std::size_t size) { return allocate(size); }
void* operator new(std::size_t size, std::align_val_t at) { return allocate(size, at); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return try_allocate(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }

namespace bench {

Requests requests_of(const std::function<void()>& work) {
  const std::size_t before = autodiff::memory_stats().system_allocations;
  news = 0;
  counting = true;
  work();
  counting = false;
  return {.tensors = autodiff::memory_stats().system_allocations - before, .news = news};
}

}  // namespace bench
