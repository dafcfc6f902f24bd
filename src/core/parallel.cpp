#include "core/parallel.hpp"

#include <omp.h>

#include <atomic>
#include <cstdlib>
#include <exception>

#include "autodiff/core/runtime.hpp"
#include "core/cpu_quota.hpp"
#include "core/fail.hpp"

namespace autodiff {
namespace {

constexpr int max_threads = 1024;
std::atomic<int> chosen_threads{0};

int default_threads() {
  static const int count = [] {
    if (std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_max_threads();
    return cores_within_quota(omp_get_num_procs());  // OpenMP's count follows the affinity mask
  }();
  return std::min(count, max_threads);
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

void run_tasks(Index count, FunctionRef<void(Index)> task) {
  const int team = threads();
  if (team == 1 || count <= 1 || omp_in_parallel() != 0) {
    for (Index i = 0; i < count; ++i) task(i);
    return;
  }
  std::exception_ptr failure;
  // The team keeps its size, because libgomp ends the threads that a smaller team leaves out. The
  // static schedule gives a thread the same rows in one kernel after another, still in its cache.
#pragma omp parallel for schedule(static) num_threads(team)
  for (Index i = 0; i < count; ++i) {
    try {
      task(i);
    } catch (...) {
#pragma omp critical(autodiff_task_failure)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace autodiff
