#pragma once

// Recurrences made of ordinary ops: one step for each position, over all the sequences that reach
// it.

#include <span>
#include <vector>

#include "autodiff/tape/var.hpp"
#include "core/function_ref.hpp"
#include "kernels/time_major.hpp"

namespace autodiff {

/// Walks through the sequences of a ragged batch side by side. No result has a layout.
class Steps {
 public:
  /// With `reverse`, each sequence starts at its last row.
  explicit Steps(const Layout& layout, bool reverse = false) : order_(layout), reverse_(reverse) {}

  /// The rows of x (N, ...) in the order of the steps, and back in the order of the batch.
  [[nodiscard]] Var to_steps(const Var& x) const;
  [[nodiscard]] Var to_batch(const Var& x) const;

  /// One or more arrays with a row for each sequence that is running.
  using State = std::vector<Var>;

  /// Calls `advance(step, rows, state)` for the next state, where `rows` is that step's part of x,
  /// from `to_steps`. The state that it starts from and the one that it returns have a row for each
  /// of the batch's sequences. There is at least one step, if only of no rows.
  State run(const Var& x, State state,
            FunctionRef<State(Index, const Var&, const State&)> advance) const;

 private:
  TimeMajor order_;
  bool reverse_;
};

}  // namespace autodiff
