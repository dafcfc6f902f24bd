#pragma once

// Windows over sequences.

#include "autodiff/core/into.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// Puts each row beside its neighbours: x (N, D) gives (N, (2 * window + 1) * D). Block k of row t
/// is row t - window + k, or zeros where that lies outside t's sequence.
Var seq2col(const Var& x, Index window = 1);

/// The kernels of seq2col, in `Ops`.
struct WindowOps {
  static Tensor seq2col(const Tensor& x, Index window, const Layout& layout = {});
  static void backprop_seq2col(const Tensor& dy, Index window, const Layout& layout, Into dx);
};

}  // namespace autodiff
