#pragma once

// A Layout on the device. Its arrays are made once, and stay with the layout.

#include "autodiff/core/ragged.hpp"
#include "cuda/axis_loops.cuh"

namespace autodiff::gpu {

/// `Layout::offsets`.
const Index* offsets_on(Device device, const Layout& layout);

/// For kernels that start from a row.
struct Sequences {
  Sequences(Device device, const Layout& layout);

  /// The rows [begin, end) of the sequence that holds a row.
  [[nodiscard]] __device__ Index begin(Index row) const { return offsets[of_row[row]]; }
  [[nodiscard]] __device__ Index end(Index row) const { return offsets[of_row[row] + 1]; }

  const Index* offsets;
  const std::int32_t* of_row;
};

/// Loops for reducing each column over the rows of each sequence.
inline AxisLoops sequence_loops(Device device, const Layout& layout, Index width) {
  return {layout.count(), layout.rows() / std::max<Index>(1, layout.count()), width,
          offsets_on(device, layout)};
}

}  // namespace autodiff::gpu
