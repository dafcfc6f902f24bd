#pragma once

#include "autodiff/core/runtime.hpp"

namespace autodiff::test {

/// For tests that count memory. A worker fills its own cache whenever it first gets a share of a
/// loop, which is a matter of timing, and `release_cached_memory()` cannot reach that cache.
struct OneThread {
  OneThread() { set_threads(1); }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;
  ~OneThread() { set_threads(0); }
};

}  // namespace autodiff::test
