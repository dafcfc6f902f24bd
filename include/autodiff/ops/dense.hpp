#pragma once

// Products of two matrices.

#include "autodiff/core/into.hpp"
#include "autodiff/kernels/dense.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The product of two matrices, each transposed first if the options say so.
Var gemm(const Var& a, const Var& b, const GemmOptions& options = {});

/// x W^T + b, for x (..., I), W (O, I) and b (O), which may be absent.
Var affine(const Var& x, const Var& weight, const Var& bias = {});

/// The kernels of the dense products, in `Ops`.
struct DenseOps {
  static Tensor gemm(const Tensor& a, const Tensor& b, const GemmOptions& options = {});
  static void gemm(const Tensor& a, const Tensor& b, const GemmOptions& options, Into y);
  static void backprop_gemm(const Tensor& dy, const Tensor& a, const Tensor& b,
                            const GemmOptions& options, Into da, Into db);

  static Tensor affine(const Tensor& x, const Tensor& weight, const Tensor& bias = {});
  static void backprop_affine(const Tensor& dy, const Tensor& x, const Tensor& weight, Into dx,
                              Into dweight, Into dbias);
};

}  // namespace autodiff
