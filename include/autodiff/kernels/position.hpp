#pragma once

// What the ops of ops/position.hpp share with their kernels.

#include "autodiff/core/dtype.hpp"

namespace autodiff {

/// The encoding that `add_positions` adds.
struct PositionOptions {
  /// The base of the wavelengths: see `Ops::position_encode`. 100 gives the Transformer paper's.
  double period = 10000;

  /// The position of each sequence's first row, for decoding step by step.
  Index first = 0;
};

}  // namespace autodiff
