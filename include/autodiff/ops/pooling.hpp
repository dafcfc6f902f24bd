#pragma once

// Pooling. Each reduction turns a ragged batch x (N, D) of B sequences into a plain matrix (B, D).

#include "autodiff/core/into.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The sum of each sequence's rows; zeros for an empty one.
Var reduce_sum(const Var& x);
/// The mean of each sequence's rows; zeros for an empty one.
Var reduce_mean(const Var& x);

/// Each column's maximum in each sequence. An empty sequence throws ShapeError. NaN propagates, and
/// the first of equal maxima takes the whole gradient.
Var reduce_max(const Var& x);
/// Each sequence's first row. An empty sequence throws ShapeError.
Var reduce_first(const Var& x);
/// Each sequence's last row. An empty sequence throws ShapeError.
Var reduce_last(const Var& x);

/// The way back: x (B, D) gives a ragged batch (N, D) in which every row of sequence s is x[s].
Var repeat_over_sequences(const Var& x, const Layout& layout);

/// What `Ops::reduce_max` gives.
struct SequenceMaxima {
  Tensor values;  ///< The maxima (B, D).
  Tensor which;   ///< The row of each, counted from the start of its sequence (int32).
};

/// The kernels of the reductions over sequences, in `Ops`. The backprops of the reductions, and
/// `repeat_over_sequences`, need a defined layout, since only it says how many rows to make.
struct PoolingOps {
  static Tensor reduce_sum(const Tensor& x, const Layout& layout = {});
  static void backprop_reduce_sum(const Tensor& dy, const Layout& layout, Into dx);

  static Tensor reduce_mean(const Tensor& x, const Layout& layout = {});
  static void backprop_reduce_mean(const Tensor& dy, const Layout& layout, Into dx);

  static SequenceMaxima reduce_max(const Tensor& x, const Layout& layout = {});
  static void backprop_reduce_max(const Tensor& dy, const Tensor& which, const Layout& layout,
                                  Into dx);

  static Tensor reduce_first(const Tensor& x, const Layout& layout = {});
  static void backprop_reduce_first(const Tensor& dy, const Layout& layout, Into dx);

  static Tensor reduce_last(const Tensor& x, const Layout& layout = {});
  static void backprop_reduce_last(const Tensor& dy, const Layout& layout, Into dx);

  static Tensor repeat_over_sequences(const Tensor& x, const Layout& layout);
  static void backprop_repeat_over_sequences(const Tensor& dy, const Layout& layout, Into dx);
};

}  // namespace autodiff
