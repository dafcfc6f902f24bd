// The thread pool. A training step is a few hundred loops of some tens of microseconds each, and
// handing one to oneTBB costs several. So the threads that it lends stay for a while, watching for
// the next loop. A loop waits only for those that have joined it, never for one that has not
// started, as OpenMP's barriers do: sharing the cores with another process costs its share of the
// time and no more.

#include "core/thread_pool.hpp"

#include <hwy/cache_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <exception>
#include <memory>
#include <thread>

#include "core/sanitizers.hpp"

namespace autodiff {
namespace {

/// Whether `condition()` came true soon. After a moment, other threads may have the core meanwhile.
template <class Condition>
bool spin_until(const Condition& condition) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds moment{20};
  constexpr std::chrono::microseconds patience{500};
  if (condition()) return true;
  for (const auto start = Clock::now(); !condition();) {
    const auto waited = Clock::now() - start;
    if (waited > patience) return false;
    waited > moment ? std::this_thread::yield() : hwy::Pause();
  }
  return true;
}

// oneTBB's threads do not survive a fork, and ThreadSanitizer cannot see how they synchronise.
bool can_use_tbb = !AUTODIFF_THREAD_SANITIZER;

template <class Job>
void borrow_thread(const Job& job) {
  if (!can_use_tbb) return std::thread(job).detach();
  static auto* arena = new tbb::task_arena(visible_cores());  // usable until exit
  arena->enqueue(job);
}

/// A loop's tasks, divided into one range for each thread. That gives a thread the same rows in one
/// kernel after another, still in its cache. Whoever finishes early helps with the others' ranges.
class TaskRanges {
 public:
  void divide(Index count, Index threads) {
    threads_ = threads;
    for (Index thread = 0; thread < threads; ++thread) {
      ranges_[thread].next.store(thread * count / threads, std::memory_order_relaxed);
      ranges_[thread].end = (thread + 1) * count / threads;
    }
  }

  void work(Index thread, FunctionRef<void(Index)> task) {
    for (Index turn = 0; turn < threads_; ++turn) {
      Range& range = ranges_[(thread + turn) % threads_];
      while (range.next.load(std::memory_order_relaxed) < range.end) {
        const Index mine = range.next.fetch_add(1, std::memory_order_relaxed);
        if (mine < range.end) task(mine);
      }
    }
  }

 private:
  struct alignas(64) Range {
    std::atomic<Index> next{0};
    Index end = 0;
  };
  std::array<Range, max_threads> ranges_{};
  Index threads_ = 0;
};

/// The caller is worker 0.
class ThreadPool {
 public:
  void run(int threads, Index count, FunctionRef<void(Index)> task) {
    Loop loop{task};
    std::fegetenv(&loop.mode);
    ranges_.divide(count, threads);
    loop_ = &loop;
    open_ = ++loops_ * (max_threads + 1) + threads;
    start_workers(threads);
    work(0, loop);

    // A worker counts itself in before it looks at `open_`, so it is either seen here or stays out.
    open_ = 0;
    if (!spin_until([&] { return inside_ == 0; })) {
      for (int left = inside_; left != 0; left = inside_) inside_.wait(left);
    }
    if (loop.failed) std::rethrow_exception(loop.failure);
  }

 private:
  struct Loop {
    FunctionRef<void(Index)> task;
    std::fenv_t mode{};
    std::atomic<bool> failed{false};
    std::exception_ptr failure{};
  };

  void work(int worker, Loop& loop) noexcept {
    try {
      ranges_.work(worker, loop.task);
    } catch (...) {
      if (!loop.failed.exchange(true)) loop.failure = std::current_exception();
    }
  }

  void start_workers(int threads) noexcept try {
    for (int worker = 1; worker < threads; ++worker) {
      if (!started_[worker].exchange(true)) borrow_thread([this, worker] { worker_loop(worker); });
    }
  } catch (const std::exception&) {  // the others do the work
  }

  void worker_loop(int worker) {
    std::fenv_t own_mode;
    std::fegetenv(&own_mode);
    std::uint64_t last = 0;
    const auto has_work = [&] {
      const std::uint64_t open = open_;
      if (open == last || worker >= static_cast<int>(open % (max_threads + 1))) return false;
      last = open;
      return true;
    };
    while (spin_until(has_work)) {
      ++inside_;
      if (open_ == last) {
        std::fesetenv(&loop_->mode);
        work(worker, *loop_);
      }
      if (--inside_ == 0) inside_.notify_one();
    }
    std::fesetenv(&own_mode);
    started_[worker] = false;
  }

  TaskRanges ranges_;
  std::array<std::atomic<bool>, max_threads> started_{};
  std::uint64_t loops_ = 0;
  alignas(64) std::atomic<std::uint64_t> open_{0};  // the loop's number and its threads, or 0
  Loop* loop_ = nullptr;
  alignas(64) std::atomic<int> inside_{0};
};

constinit ThreadPool pool;

// A forked child has none of the workers.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  can_use_tbb = false;
  std::construct_at(&pool);
});

}  // namespace

int visible_cores() {
  static const int count = tbb::info::default_concurrency();
  return count;
}

void run_on_thread_pool(int threads, Index count, FunctionRef<void(Index)> task) {
  pool.run(static_cast<int>(std::min<Index>(threads, count)), count, task);
}

}  // namespace autodiff
