#pragma once

// The routines of LAPACK and BLAS that the factorizations call, through xtensor-blas.
//
// OpenBLAS shares a large call among its own threads, whose number then changes the rounding. So
// these are only routines that it never shares, and the products between them are the library's.

#include "cpu/linalg/matrix.hpp"

namespace autodiff::linalg::lapack {

double dot(Index size, const double* x, const double* y);
double norm(Index size, const double* x);

/// y += factor * x.
void axpy(Index size, double factor, const double* x, double* y);

/// Turns the upper triangle of a into U, where a = Uᵀ U. Returns the number of rows that it could
/// factor.
template <class T>
Index cholesky(const Matrix<T>& a);

/// Turns a tall, transposed matrix into L and U. Step k swapped rows k and `pivots[k]`.
template <class T>
void lu(const Matrix<T>& a, std::int32_t* pivots);

/// Turns the diagonal d of a symmetric tridiagonal matrix into its eigenvalues, in no order, and
/// spoils the off-diagonal e. `vectors` is empty, or an identity whose rows become the vectors.
void tridiagonal_eigen(Index size, double* d, double* e, const Matrix<double>& vectors);

/// The same for the singular values of an upper bidiagonal matrix. The rows of `left` and the
/// columns of `right` become the vectors.
void bidiagonal_svd(Index size, double* d, double* e, const Matrix<double>& left,
                    const Matrix<double>& right);

}  // namespace autodiff::linalg::lapack
