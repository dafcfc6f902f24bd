#pragma once

#include "autodiff/core/dtype.hpp"
#include "core/function_ref.hpp"

namespace autodiff {

/// For benchmarks: takes over the loops that would go to the workers, so that the cut for any
/// number of threads can be timed task by task on one core.
struct LoopProbe {
  virtual ~LoopProbe() = default;

  /// Must call `task(0)` ... `task(count - 1)`. Loops inside those come here too.
  virtual void run(Index count, FunctionRef<void(Index)> task) = 0;
};

/// For the calling thread's loops; null gives them back to the workers.
void set_loop_probe(LoopProbe* probe);

}  // namespace autodiff
