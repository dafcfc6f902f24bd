#pragma once

// What the host's forward and backward recurrent kernels share.
//
// Both keep a direction's rows in time-major order, so that a step's rows are one small matrix and
// everything that does not depend on the step before (the input projections, dx and the weights'
// gradients) is one large product. Only h W_hh^T is left inside the loop over time, against weights
// that are packed once. Without an initial state, the first step's products with
// h = 0 are left out of both passes.

#include <algorithm>

#include "autodiff/core/runtime.hpp"
#include "core/access.hpp"
#include "core/parallel.hpp"
#include "kernels/recurrent.hpp"
#include "kernels/time_major.hpp"

namespace autodiff {

struct SweepSizes {
  explicit SweepSizes(const CellLayer& layer)
      : rows(layer.x.shape(0)),
        input(layer.x.shape(1)),
        hidden(layer.hidden()),
        gates(gate_count(layer.cell) * hidden),
        kept(gate_count(layer.cell) > 1 ? hidden : 0),
        directions(std::ssize(layer.directions)) {}

  [[nodiscard]] Index reserve_per_direction() const { return rows * (gates + hidden + kept); }

  Index rows;
  Index input;
  Index hidden;
  Index gates;  // the total width of a row's gates
  Index kept;   // the width of the other values saved for backprop
  Index directions;
};

/// One direction's values saved for backprop: three matrices in time-major order.
template <class T>
struct Reserve {
  Reserve(T* whole, const SweepSizes& sizes, Index direction)
      : gates(whole + direction * sizes.reserve_per_direction()),
        h(gates + sizes.rows * sizes.gates),
        kept(h + sizes.rows * sizes.hidden) {}

  T* gates;
  T* h;  // before each step
  T* kept;
};

/// A parallel task: the sequences [begin, end) in order of falling length, in one direction.
struct Sweep {
  Index direction;
  Index begin;
  Index end;
};

/// Each sweep reads all the recurrent weights once per step, so use as few sweeps as keep the
/// threads busy and a step's rows in cache. A row's result does not depend on which other rows
/// share its sweep.
template <class Body>
void for_each_sweep(const TimeMajor& order, const SweepSizes& sizes, const Body& body) {
  constexpr Index max_sequences = 64;
  const bool worth_threads = sizes.rows * sizes.gates * sizes.hidden > 64 * element_grain;
  const Index parts = worth_threads ? ceil_div(threads(), sizes.directions) : 1;
  const std::vector<Index> cuts = order.split(parts);
  std::vector<Sweep> sweeps;
  for (Index direction = 0; direction < sizes.directions; ++direction) {
    for (Index part = 0; part < parts; ++part) {
      for (Index rank = cuts[part]; rank < cuts[part + 1]; rank += max_sequences) {
        sweeps.push_back({direction, rank, std::min(cuts[part + 1], rank + max_sequences)});
      }
    }
  }
  const Index count = std::ssize(sweeps);
  parallel_for(count, worth_threads ? 1 : count, [&](Index first, Index last) {
    for (Index task = first; task < last; ++task) body(sweeps[task]);
  });
}

/// Where a sequence's row is in a state of shape (Dir, B, H), or (Dir, H) if all share it.
inline Index state_offset(const Tensor& state, Index direction, Index sequence) {
  const Index row = state.rank() == 3 ? direction * state.shape(1) + sequence : direction;
  return row * state.shape(-1);
}

/// Copies a sweep's rows of a state, in order of rank; zeros if the state is undefined.
template <class T>
void load_state(const Tensor& state, const TimeMajor& order, Sweep sweep, Index hidden, T* rows) {
  for (Index rank = sweep.begin; rank < sweep.end; ++rank, rows += hidden) {
    if (!state.defined()) {
      std::fill_n(rows, hidden, T{0});
      continue;
    }
    const Index offset = state_offset(state, sweep.direction, order.sequence(rank));
    std::copy_n(input<T>(state) + offset, hidden, rows);
  }
}

}  // namespace autodiff
