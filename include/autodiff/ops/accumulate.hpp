#pragma once

// `Ops::accumulate`, which copies or adds a tensor into a destination.

#include "autodiff/core/into.hpp"

namespace autodiff {

/// The part of `Ops` that gathers gradients.
struct AccumulateOps {
  /// Copies or adds a real tensor, times `scale`, into a destination of the same shape and type.
  static void accumulate(const Tensor& source, Into destination, double scale = 1);
};

}  // namespace autodiff
