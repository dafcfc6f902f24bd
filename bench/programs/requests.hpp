#pragma once

// Counts requests of the system allocator. To do so, requests.cpp replaces the global operator new.

#include <cstddef>
#include <functional>

namespace bench {

// A small tensor's block comes from operator new, and so counts as both.
struct Requests {
  std::size_t tensors = 0;  // that the cache of tensor memory could not serve
  std::size_t news = 0;     // calls of operator new
};

// Those that any thread makes during the work.
Requests requests_of(const std::function<void()>& work);

}  // namespace bench
