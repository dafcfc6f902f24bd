#pragma once

// Diagonals and triangles of matrices (..., M, N), of any dtype. `offset` names a diagonal: 0 is
// the main one, and those above it are positive.

#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The elements on and below (`tril`) or above (`triu`) a diagonal, and zeros elsewhere.
Var tril(const Var& x, Index offset = 0);
Var triu(const Var& x, Index offset = 0);

/// The diagonal of each matrix, as the last axis. The matrices lie in the last two axes, as for
/// `linalg.diagonal` in NumPy and PyTorch, unless two others are named.
Var diagonal(const Var& x, Index offset = 0, int row_axis = -2, int column_axis = -1);

/// Square matrices with the last axis of x on a diagonal, and zeros elsewhere.
Var diag_embed(const Var& x, Index offset = 0);

/// `diag_embed` of a vector, or `diagonal` of a matrix.
Var diag(const Var& x, Index offset = 0);

}  // namespace autodiff
