#pragma once

// Maxout, alone and fused with a window and a product.

#include "autodiff/core/into.hpp"
#include "autodiff/kernels/maxout.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The largest of the pieces along the last axis: (N, O, P) gives (N, O). NaN wins, and on a tie
/// the first piece takes the whole gradient.
Var maxout(const Var& x);

/// maxout(affine(seq2col(x, window))) as one op, for x (N, D), W (O, P, (2 * window + 1) * D) and
/// b (O, P). Its backprop visits the winning pieces only, 1/P of the work. Window 0 is a dense
/// layer.
Var window_maxout(const Var& x, const Var& weight, const Var& bias, Index window = 0);

/// The kernels of maxout, in `Ops`.
struct MaxoutOps {
  static MaxoutResult maxout(const Tensor& x);
  static void backprop_maxout(const Tensor& dy, const Tensor& which, Index pieces, Into dx);

  static MaxoutResult window_maxout(const Tensor& x, const Tensor& weight, const Tensor& bias,
                                    Index window, const Layout& layout = {});
  static void backprop_window_maxout(const Tensor& dy, const Tensor& which, const Tensor& x,
                                     const Tensor& weight, Index window, const Layout& layout,
                                     Into dx, Into dweight, Into dbias);
};

}  // namespace autodiff
