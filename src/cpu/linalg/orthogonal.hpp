#pragma once

// The QR, eigenvalue and singular value decompositions, by Householder reflections. They keep
// vectors as rows, spoil `a`, and expect its largest element to be near 1. No size may be 0.

#include "cpu/linalg/matrix.hpp"

namespace autodiff::linalg {

/// a = l q, the transpose of QR. With k the smaller side of a, q has k orthonormal rows, and l has
/// k columns, with zeros above its diagonal and nothing negative on it.
void factor_lq(const Matrix<double>& a, const Matrix<double>& l, const Matrix<double>& q);

/// The eigenvalues of a symmetric matrix, in no order, from its upper triangle; and the vectors,
/// unless `vectors` is empty.
void find_eigen(const Matrix<double>& a, double* values, const Matrix<double>& vectors);

/// a = leftᵀ diag(values) right, in no order, for a matrix that is not tall. Both sets of vectors
/// may be empty.
void find_svd(const Matrix<double>& a, double* values, const Matrix<double>& left,
              const Matrix<double>& right);

}  // namespace autodiff::linalg
