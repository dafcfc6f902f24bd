#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "autodiff/core/runtime.hpp"
#include "core/cpu_quota.hpp"
#include "core/fail.hpp"
#include "core/thread_pool.hpp"

namespace autodiff {
namespace {

std::atomic<int> chosen_threads{0};

int default_threads() {
  static const int count = [] {
    const char* setting = std::getenv("OMP_NUM_THREADS");
    const long requested = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
    return static_cast<int>(std::min<long>(
        requested > 0 ? requested : cores_within_quota(visible_cores()), max_threads));
  }();
  return count;
}

}  // namespace

int threads() {
  const int chosen = chosen_threads.load(std::memory_order_relaxed);
  return chosen > 0 ? chosen : default_threads();
}

void set_threads(int count) {
  if (count < 0 || count > max_threads) {
    fail<ValueError>("the thread count must be from 0 to {}, not {}", max_threads, count);
  }
  chosen_threads = count;
}

}  // namespace autodiff
