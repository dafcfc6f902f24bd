// Threads come from oneTBB. Its loops do not wait for a worker that has not started, as OpenMP's
// barriers do, so sharing the cores with another process costs its share of the time and no more.

#include "core/parallel.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <array>
#include <atomic>
#include <cstdlib>
#ifdef __SANITIZE_THREAD__
#include <future>
#include <vector>
#endif

#include "autodiff/core/runtime.hpp"
#include "core/cpu_quota.hpp"
#include "core/fail.hpp"
#include "core/loop_probe.hpp"

namespace autodiff {
namespace {

constexpr int max_threads = 1024;
std::atomic<int> chosen_threads{0};
constinit thread_local LoopProbe* loop_probe = nullptr;

// Follows the affinity mask.
int visible_cores() {
  static const int count = tbb::info::default_concurrency();
  return count;
}

int default_threads() {
  static const int count = [] {
    const char* setting = std::getenv("OMP_NUM_THREADS");
    const long requested = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
    return static_cast<int>(std::min<long>(
        requested > 0 ? requested : cores_within_quota(visible_cores()), max_threads));
  }();
  return count;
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

#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer cannot see how a packaged oneTBB synchronises. Plain threads also make sure
  // that the tasks really run on several, however busy the machine is.
  static void run(int team, Index count, FunctionRef<void(Index)> task) {
    std::vector<std::future<void>> members;
    for (int member = 0; member < team; ++member) {
      members.push_back(std::async(std::launch::async, [=] {
        for (Index i = member; i < count; i += team) task(i);
      }));
    }
    for (auto& member : members) member.get();
  }
#else
  static void run(int team, Index count, FunctionRef<void(Index)> task) {
    static auto* arena = new tbb::task_arena(team);  // never destroyed, so usable until exit
    if (arena->max_concurrency() != team) {
      arena->terminate();
      arena->initialize(team);
    }
    // The tasks round as the caller does now, and not as it did when the arena was made.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    context.capture_fp_settings();
    static constinit Runs runs;
    const Index busy = std::min<Index>(team, count);
    runs.deal(count, busy);
    const auto work = [&](Index thread) { runs.work(thread, task); };
    arena->execute(
        [&] { tbb::parallel_for(Index{0}, busy, work, tbb::static_partitioner(), context); });
  }
#endif

 private:
  static inline std::atomic<bool> taken{false};
  bool held_;
};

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

void set_loop_probe(LoopProbe* probe) { loop_probe = probe; }

void run_tasks(Index count, FunctionRef<void(Index)> task) {
  if (count > 1 && loop_probe != nullptr) return loop_probe->run(count, task);
  if (count > 1 && threads() > 1 && visible_cores() > 1) {
    if (const Workers workers; workers) {
      return Workers::run(std::min(threads(), visible_cores()), count, task);
    }
  }
  for (Index i = 0; i < count; ++i) task(i);
}

}  // namespace autodiff
