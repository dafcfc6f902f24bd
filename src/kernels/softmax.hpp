#pragma once

#include "autodiff/core/into.hpp"
#include "autodiff/core/ragged.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// A tensor seen as a stack of matrices, each of whose columns is normalized on its own.
struct ColumnGroups {
  Index count;    ///< The number of matrices.
  Index rows;     ///< In each of them, unless there is a layout.
  Index columns;  ///< 1 for the last axis.
  Layout layout;  ///< If defined, the matrices are its sequences.
};

/// `scale` is 1 / temperature.
struct SoftmaxKernels : KernelFamily {
  static const SoftmaxKernels& host();

  virtual void softmax(const Tensor& x, const ColumnGroups& groups, double scale,
                       Tensor& y) const = 0;
  virtual void backprop_softmax(const Tensor& dy, const Tensor& y, const ColumnGroups& groups,
                                double scale, Into dx) const = 0;

  virtual void log_softmax(const Tensor& x, const ColumnGroups& groups, double scale,
                           Tensor& y) const = 0;
  virtual void backprop_log_softmax(const Tensor& dy, const Tensor& y, const ColumnGroups& groups,
                                    double scale, Into dx) const = 0;

  /// y and dy have one element for each column of each matrix.
  virtual void logsumexp(const Tensor& x, const ColumnGroups& groups, Tensor& y) const = 0;
  virtual void backprop_logsumexp(const Tensor& dy, const Tensor& x, const ColumnGroups& groups,
                                  Into dx) const = 0;
};

}  // namespace autodiff
