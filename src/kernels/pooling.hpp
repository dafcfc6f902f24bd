#pragma once

#include "autodiff/core/into.hpp"
#include "autodiff/core/ragged.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// The poolings that are linear maps. With `first` and `last`, no sequence is empty.
enum class Pooling { sum, mean, first, last };

struct PoolingKernels : KernelFamily {
  static const PoolingKernels& host();

  /// From (N, D) to (B, D).
  virtual void pool(Pooling kind, const Tensor& x, const Layout& layout, Into y) const = 0;

  /// Its transpose, from (B, D) to (N, D).
  virtual void unpool(Pooling kind, const Tensor& x, const Layout& layout, Into y) const = 0;

  /// No sequence is empty.
  virtual void reduce_max(const Tensor& x, const Layout& layout, Tensor& y,
                          Tensor& which) const = 0;

  /// Checks the range of `which`.
  virtual void backprop_reduce_max(const Tensor& dy, const Tensor& which, const Layout& layout,
                                   Into dx) const = 0;
};

}  // namespace autodiff
