#pragma once

#include "autodiff/core/dtype.hpp"
#include "core/function_ref.hpp"

namespace autodiff {

inline constexpr int max_threads = 1024;

/// The cores that the affinity mask allows.
int visible_cores();

/// Runs `task(0)` ... `task(count - 1)` on this thread and up to `threads - 1` others, in this
/// thread's floating-point mode, and rethrows an exception of theirs. For one caller at a time.
void run_on_thread_pool(int threads, Index count, FunctionRef<void(Index)> task);

}  // namespace autodiff
