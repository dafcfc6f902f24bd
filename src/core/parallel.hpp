#pragma once

#include <algorithm>

#include "autodiff/core/dtype.hpp"
#include "core/function_ref.hpp"

namespace autodiff {

/// Runs `task(0)` ... `task(count - 1)` on up to `threads()` threads, and rethrows an exception of
/// theirs. Inside another parallel loop it runs them in order.
void run_tasks(Index count, FunctionRef<void(Index)> task);

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }

constexpr Index round_up(Index value, Index multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// Calls `body(begin, end)` on consecutive pieces of [0, count), each `grain` long but the last.
/// The pieces depend on the sizes alone, so results do not depend on the number of threads.
template <class Body>
void parallel_for(Index count, Index grain, const Body& body) {
  if (count <= grain) {
    if (count > 0) body(Index{0}, count);
    return;
  }
  run_tasks(ceil_div(count, grain),
            [&](Index piece) { body(piece * grain, std::min(count, (piece + 1) * grain)); });
}

/// Elements of light work that are worth handing to another thread: a few microseconds.
inline constexpr Index element_grain = 8192;

/// The same grain, counted in rows of `width` elements.
constexpr Index row_grain(Index width) {
  return std::max<Index>(1, element_grain / std::max<Index>(1, width));
}

}  // namespace autodiff
