#include "core/parallel.hpp"

#include <pthread.h>

#include <atomic>
#include <future>
#include <vector>

#include "autodiff/core/runtime.hpp"
#include "core/observer.hpp"
#include "core/sanitizers.hpp"
#include "core/thread_pool.hpp"

namespace autodiff {
namespace {

/// The right to use the workers, which one loop holds at a time. Loops inside it, and those of
/// other threads of the program, run on their own thread: the cores are busy already.
class Workers {
 public:
  Workers() : held_(!taken.load(std::memory_order_relaxed) && !taken.exchange(true)) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() {
    if (held_) taken.store(false, std::memory_order_release);
  }

  explicit operator bool() const { return held_; }

#if AUTODIFF_THREAD_SANITIZER
  // So that a race shows, the tasks must really run on several threads, however busy the machine.
  static void run(int threads, Index count, FunctionRef<void(Index)> task) {
    std::vector<std::future<void>> workers;
    for (int worker = 0; worker < threads; ++worker) {
      workers.push_back(std::async(std::launch::async, [=] {
        for (Index i = worker; i < count; i += threads) task(i);
      }));
    }
    for (auto& worker : workers) worker.get();
  }
#else
  static void run(int threads, Index count, FunctionRef<void(Index)> task) {
    run_on_thread_pool(threads, count, task);
  }
#endif

 private:
  static inline std::atomic<bool> taken{false};
  // A forked child does not have the thread that held it.
  static inline const int fork_handler = pthread_atfork(nullptr, nullptr, [] { taken = false; });
  bool held_;
};

}  // namespace

void run_tasks(Index count, FunctionRef<void(Index)> task) {
  // A trace sees only its own thread.
  if (count > 1 && threads() > 1 && visible_cores() > 1 && Observer::current() == nullptr) {
    if (const Workers workers; workers) {
      return Workers::run(std::min(threads(), visible_cores()), count, task);
    }
  }
  for (Index i = 0; i < count; ++i) task(i);
}

}  // namespace autodiff
