#pragma once

// What the ops of linear algebra share.

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/diagonal.hpp"
#include "autodiff/ops/linalg.hpp"
#include "autodiff/ops/matmul.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/shaping.hpp"
#include "autodiff/tape/op.hpp"
#include "cpu/linalg/batched.hpp"
#include "ops/broadcast.hpp"
#include "ops/combine.hpp"

namespace autodiff::linalg {

/// Real matrices on the host.
void check_matrices(const Check& check, const Tensor& a);
void check_square(const Check& check, const Tensor& a);

/// Checks b against a, and says whether it holds vectors.
bool check_sides(const Check& check, const Tensor& a, const Tensor& b);

/// A batch of arrays of those sizes.
Shape batched(const Shape& batch, std::initializer_list<Index> sizes);

/// The rows of the outputs are the first input's only if they are the batch.
void keep_batch_layout(Forward& call, const Tensor& a);

/// The transpose of each matrix.
inline Var flipped(const Var& a) { return swapaxes(a, -1, -2); }

/// The symmetric matrices that have the lower triangles of a.
Var mirror_lower(const Var& a);

/// `solve_triangular` for matrices b, and `inv`, whose errors name `op`.
Var substituted(std::string_view op, const Var& a, const Var& b, const TriangularOptions& options);
Var inverse(std::string_view op, const Var& a);

}  // namespace autodiff::linalg
