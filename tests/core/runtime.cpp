#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <set>
#include <thread>

#include "core/access.hpp"
#include "core/cpu_quota.hpp"
#include "core/parallel.hpp"
#include "core/thread_pool.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

int cores_with(const std::map<std::string, std::string>& files) {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / ("autodiff-cgroup-" + std::to_string(getpid()));
  for (const auto& [path, text] : files) {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  }
  const int cores = cores_within_quota(64, root);
  fs::remove_all(root);
  return cores;
}

/// Whether two tasks run at the same time. Each waits for the other, and then calls `together`.
bool tasks_meet(const std::function<void()>& together = [] {}) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  std::atomic<int> arrived = 0;
  std::atomic<bool> met = true;
  run_tasks(2, [&](Index) {
    for (++arrived; arrived < 2 && met; std::this_thread::yield()) {
      if (std::chrono::steady_clock::now() > deadline) met = false;
    }
    together();
  });
  return met;
}

bool tasks_meet_in_a_child() {
  const pid_t child = fork();
  if (child == 0) _exit(threads() == 2 && tasks_meet() && tasks_meet() ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace

TEST_CASE("the default thread count respects a container's quota") {
  CHECK(cores_with({}) == 64);
  CHECK(cores_with({{"sys/fs/cgroup/cpu.max", "200000 100000"}}) == 2);
  CHECK(cores_with({{"sys/fs/cgroup/cpu.max", "50000 100000"}}) == 1);
  CHECK(cores_with({{"sys/fs/cgroup/cpu.max", "max 100000"}}) == 64);
  CHECK(cores_with({{"proc/self/cgroup", "0::/outer/inner"},
                    {"sys/fs/cgroup/outer/cpu.max", "300000 100000"},
                    {"sys/fs/cgroup/outer/inner/cpu.max", "max 100000"}}) == 3);
  CHECK(cores_with({{"proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/job"},
                    {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                    {"sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "350000"},
                    {"sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000"}}) == 4);
}

TEST_CASE(
    "whatever the version of Highway, kernels are built for the sets that they are tuned for") {
  const std::set<std::string> tuned{"AVX3",   "AVX2",  "SSE4", "NEON", "NEON_WITHOUT_AES",
                                    "EMU128", "SCALAR"};
  for (std::string name : instruction_sets()) {
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    CAPTURE(name);
    CHECK(tuned.contains(name));
  }
}

TEST_CASE("parallel loops cover each position once, nest, and pass exceptions on") {
  const RuntimeGuard guard;
  set_threads(3);
  CHECK(threads() == 3);
  std::vector<int> visits(1000);
  parallel_for(100, 7, [&](Index begin, Index end) {
    parallel_for(10 * (end - begin), 3, [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) ++visits[10 * begin + i];
    });
  });
  CHECK(visits == std::vector<int>(1000, 1));
  const auto fail_once = [](Index task) {
    if (task == 5) throw ValueError("task 5");
  };
  CHECK_FAILS(run_tasks(8, fail_once), ValueError, "task 5");
  CHECK_FAILS(set_threads(-1), ValueError, "thread count");
  CHECK_FAILS(set_instruction_set("MMX"), ValueError, "'MMX' is not available");
}

TEST_CASE("each of many short loops ends before the next, as workers come and go") {
  const RuntimeGuard guard;
  std::vector<int> visits(5);
  int wrong = 0;
  for (int loop = 1; loop <= 3000; ++loop) {
    if (loop % 100 == 0) set_threads(1 + loop / 100 % 4);
    if (loop % 500 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    run_tasks(5, [&](Index task) { ++visits[task]; });
    wrong += visits != std::vector<int>(5, loop) ? 1 : 0;
  }
  CHECK(wrong == 0);
}

TEST_CASE("a loop waits for a slow worker, and gets its exception") {
  const RuntimeGuard guard;
  set_threads(2);
  const auto slow = [](Index task) {
    std::this_thread::sleep_for(std::chrono::milliseconds(task == 0 ? 10 : 30));
    if (task == 1) throw ValueError("late");
  };
  CHECK_FAILS(run_tasks(2, slow), ValueError, "late");
}

TEST_CASE("a forked child has its threads too") {
  if (visible_cores() < 2) {
    WARN("skipped: this needs two cores");
    return;
  }
  const RuntimeGuard guard;
  set_threads(2);
  REQUIRE(tasks_meet());
  CHECK(tasks_meet_in_a_child());

  // Also if another thread is in the middle of a loop.
  std::atomic<bool> inside = false, forked = false;
  std::thread other([&] {
    tasks_meet([&] {
      for (inside = true; !forked;) std::this_thread::yield();
    });
  });
  while (!inside) std::this_thread::yield();
  CHECK(tasks_meet_in_a_child());
  forked = true;
  other.join();
}

TEST_CASE("parallel loops run in the caller's floating-point mode, and leave it as it was") {
  const RuntimeGuard guard;
  set_threads(2);
  for (const int mode : {FE_TONEAREST, FE_UPWARD, FE_TONEAREST}) {
    std::vector<int> seen(4);
    std::fesetround(mode);
    run_tasks(4, [&](Index task) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));  // so that a worker joins
      seen[task] = std::fegetround();
    });
    CHECK(std::fegetround() == mode);
    CHECK(seen == std::vector<int>(4, mode));
  }
}

TEST_CASE("the allocator reuses blocks, aligns them, and gives them back") {
  release_cached_memory();
  const MemoryStats start = memory_stats();
  const auto step = [](Index rows) {
    const Tensor large = zeros({rows, 96});
    const Tensor small = zeros({7});
    CHECK(reinterpret_cast<std::uintptr_t>(input<float>(large)) % 64 == 0);
    CHECK(reinterpret_cast<std::uintptr_t>(input<float>(small)) % 64 == 0);
  };
  step(1400);
  const std::size_t warm = memory_stats().system_allocations;
  for (Index rows = 800; rows <= 1400; rows += 50) step(rows);
  CHECK(memory_stats().system_allocations == warm);

  Tensor from_another_thread;
  std::thread([&] {
    step(10);
    from_another_thread = ones({3});
  }).join();
  from_another_thread = {};
  release_cached_memory();
  CHECK(memory_stats().reserved_bytes == start.reserved_bytes);
}

TEST_CASE("a thread takes the large block that it freed, and then another thread's") {
  release_cached_memory();
  const Shape shape{100'000};
  Tensor mine = empty(shape);
  Tensor theirs = empty(shape);
  const std::pair addresses(input<float>(mine), input<float>(theirs));
  mine = {};
  std::thread([&] { theirs = {}; }).join();
  mine = empty(shape);
  theirs = empty(shape);
  CHECK(std::pair(input<float>(mine), input<float>(theirs)) == addresses);
}

TEST_CASE("random streams are pinned, so that a seed means the same everywhere") {
  // The first outputs of the reference SplitMix64 from state 0.
  Rng reference = Rng::from_state(0);
  CHECK(reference.next() == 0xe220a8397b1dcdaf);
  CHECK(reference.next() == 0x6e789e6aa1b965f4);

  Rng rng(7);
  Rng resumed = Rng::from_state(rng.state());
  CHECK(rng.fork("a").next() != rng.fork("b").next());
  CHECK(rng.next() == resumed.next());
  CHECK(std::abs(Rng(7).fork("né").normal() - (-1.2172624188229861)) < 1e-15);
}

TEST_CASE("random numbers have their distributions") {
  Rng rng(1);
  constexpr int count = 100'000;
  const Values samples = values(normal({count}, rng, 1, 2, DType::f64));
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  const auto within_one =
      std::count_if(samples.begin(), samples.end(), [](double x) { return std::abs(x - 1) < 2; });
  CHECK(std::abs(mean - 1) < 0.02);
  CHECK(std::abs(static_cast<double>(within_one) / count - 0.6827) < 0.005);

  std::map<std::vector<int>, int> orders;
  for (int i = 0; i < 6000; ++i) {
    std::vector items{0, 1, 2};
    rng.shuffle(items);
    ++orders[items];
  }
  CHECK(orders.size() == 6);
  for (const auto& [order, times] : orders) CHECK(std::abs(times - 1000) < 120);
}

}  // namespace autodiff::test
