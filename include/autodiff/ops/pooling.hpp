#pragma once

#include "autodiff/core/into.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

// Each reduction turns a ragged batch x (N, D) of B sequences into a plain matrix (B, D).

/// An empty sequence gives zeros.
Var reduce_sum(const Var& x);
Var reduce_mean(const Var& x);

/// An empty sequence throws ShapeError. Of equal maxima, the first takes the whole gradient.
Var reduce_max(const Var& x);
Var reduce_first(const Var& x);
Var reduce_last(const Var& x);

/// The way back: x (B, D) gives a ragged batch (N, D) in which every row of sequence s is x[s].
Var repeat_over_sequences(const Var& x, const Layout& layout);

/// Column maxima (B, D), and the row of each, counted from the start of its sequence (int32).
struct SequenceMaxima {
  Tensor values;
  Tensor which;
};

/// The part of `Ops` behind them. Where a layout tells the number of rows, it must be defined.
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
