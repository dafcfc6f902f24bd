#pragma once

// The matrix product, with broadcasting.

#include "autodiff/core/into.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The matrix product over the last two axes; the leading ones broadcast. As in NumPy, a vector is
/// a row on the left and a column on the right, and the result lacks that axis.
Var matmul(const Var& a, const Var& b);

/// The kernels of matmul, in `Ops`.
struct MatmulOps {
  static Tensor matmul(const Tensor& a, const Tensor& b);
  static void backprop_matmul(const Tensor& dy, const Tensor& a, const Tensor& b, Into da, Into db);
};

}  // namespace autodiff
