#pragma once

// This test program has its own operator new, which counts, and fails on request.

#include <cstdint>

namespace autodiff::test {

/// Blocks that have been allocated and not freed, once the tensor caches have been emptied.
/// It is exact only while a `OneThread` lives.
std::int64_t live_allocations();

/// While it lives, the calling thread's allocation number `first`, from 0, throws std::bad_alloc.
class FailingHeap {
 public:
  enum class Failure { once, from_then_on };

  FailingHeap(std::int64_t first, Failure failure);
  FailingHeap(const FailingHeap&) = delete;
  FailingHeap& operator=(const FailingHeap&) = delete;
  ~FailingHeap();

  /// Whether that allocation has been reached.
  static bool has_failed();
};

}  // namespace autodiff::test
