#pragma once

// Substitution, and the Cholesky and LU factorizations. Each cuts its matrix in two until the parts
// are small, so nearly all the work is in products.

#include "cpu/linalg/matrix.hpp"

namespace autodiff::linalg {

/// The part of a square matrix that is read.
struct Triangle {
  bool upper = false;
  bool unit_diagonal = false;
};

/// x = a⁻¹ x, where x is not transposed.
template <class T>
void substitute(const Matrix<const T>& a, Triangle triangle, const Matrix<T>& x);

/// Turns the upper triangle of a symmetric matrix into U, where a = Uᵀ U, and spoils the lower.
/// Returns the number of rows that it could factor.
template <class T>
Index factor_cholesky(const Matrix<T>& a);

/// Turns a into U and, below the diagonal, L, whose diagonal is 1. Step k swapped rows k and
/// `pivots[k]`. A singular matrix leaves zeros on the diagonal.
template <class T>
void factor_lu(const Matrix<T>& a, std::int32_t* pivots);

/// x = a⁻¹ x, or a⁻ᵀ x, from the results of `factor_lu`.
template <class T>
void solve_lu(const Matrix<const T>& lu, const std::int32_t* pivots, bool transpose,
              const Matrix<T>& x);

/// The transposed adjugate, det(a) a⁻ᵀ, also where a is singular. It spoils a.
void find_cofactors(const Matrix<double>& a, const Matrix<double>& cofactors);

}  // namespace autodiff::linalg
