// A training step is a few hundred loops of some tens of microseconds each, and handing one to
// oneTBB costs several. So the threads that it lends stay for a while, watching for the next loop.
// A loop waits only for those that have joined it, never for one that has not started, as OpenMP's
// barriers do: sharing the cores with another process costs its share of the time and no more.

#include "core/crew.hpp"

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

/// A loop's tasks, dealt out in one run for each thread. That gives a thread the same rows in one
/// kernel after another, still in its cache. Whoever finishes early helps with the others' runs.
class Runs {
 public:
  void deal(Index count, Index team) {
    team_ = team;
    for (Index thread = 0; thread < team; ++thread) {
      runs_[thread].next.store(thread * count / team, std::memory_order_relaxed);
      runs_[thread].end = (thread + 1) * count / team;
    }
  }

  void work(Index thread, FunctionRef<void(Index)> task) {
    for (Index turn = 0; turn < team_; ++turn) {
      Run& run = runs_[(thread + turn) % team_];
      while (run.next.load(std::memory_order_relaxed) < run.end) {
        const Index mine = run.next.fetch_add(1, std::memory_order_relaxed);
        if (mine < run.end) task(mine);
      }
    }
  }

 private:
  struct alignas(64) Run {
    std::atomic<Index> next{0};
    Index end = 0;
  };
  std::array<Run, max_threads> runs_{};
  Index team_ = 0;
};

/// The caller is member 0.
class Crew {
 public:
  void run(int team, Index count, FunctionRef<void(Index)> task) {
    Loop loop{task};
    std::fegetenv(&loop.mode);
    runs_.deal(count, team);
    loop_ = &loop;
    open_ = ++loops_ * (max_threads + 1) + team;
    hire(team);
    work(0, loop);

    // A member counts itself in before it looks at `open_`, so it is either seen here or stays out.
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

  void work(int member, Loop& loop) noexcept {
    try {
      runs_.work(member, loop.task);
    } catch (...) {
      if (!loop.failed.exchange(true)) loop.failure = std::current_exception();
    }
  }

  void hire(int team) noexcept try {
    for (int member = 1; member < team; ++member) {
      if (!hired_[member].exchange(true)) borrow_thread([this, member] { serve(member); });
    }
  } catch (const std::exception&) {  // the others do the work
  }

  void serve(int member) {
    std::fenv_t own_mode;
    std::fegetenv(&own_mode);
    std::uint64_t last = 0;
    const auto is_called = [&] {
      const std::uint64_t open = open_;
      if (open == last || member >= static_cast<int>(open % (max_threads + 1))) return false;
      last = open;
      return true;
    };
    while (spin_until(is_called)) {
      ++inside_;
      if (open_ == last) {
        std::fesetenv(&loop_->mode);
        work(member, *loop_);
      }
      if (--inside_ == 0) inside_.notify_one();
    }
    std::fesetenv(&own_mode);
    hired_[member] = false;
  }

  Runs runs_;
  std::array<std::atomic<bool>, max_threads> hired_{};
  std::uint64_t loops_ = 0;
  alignas(64) std::atomic<std::uint64_t> open_{0};  // the loop's number and its team, or 0
  Loop* loop_ = nullptr;
  alignas(64) std::atomic<int> inside_{0};
};

constinit Crew crew;

// A forked child has none of the members.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  can_use_tbb = false;
  std::construct_at(&crew);
});

}  // namespace

int visible_cores() {
  static const int count = tbb::info::default_concurrency();
  return count;
}

void run_on_crew(int team, Index count, FunctionRef<void(Index)> task) {
  crew.run(static_cast<int>(std::min<Index>(team, count)), count, task);
}

}  // namespace autodiff
