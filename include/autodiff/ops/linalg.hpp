#pragma once

// Linear algebra. The matrices lie in the last two axes, and the axes before them are a batch,
// which broadcasts. Operands are real and on the host: a device throws DeviceError.
//
// A matrix with a NaN or an infinity throws NonFiniteError. One that is singular or indefinite,
// where it must not be, throws SingularError; so does one whose pivot is lost in rounding.

#include <optional>

#include "autodiff/tape/var.hpp"

namespace autodiff {

/// Which Cholesky factor is meant.
struct CholeskyOptions {
  bool upper = false;  ///< U, with a = Uᵀ U; and not L, with a = L Lᵀ.
};

/// The triangular factor of a positive definite matrix. It factors (a + aᵀ) / 2, so the gradient is
/// symmetric.
Var cholesky(const Var& a, const CholeskyOptions& options = {});

/// `solve(a, b)`, given the Cholesky factor of a. Only its triangle is read. As in PyTorch, b comes
/// first.
Var cholesky_solve(const Var& b, const Var& factor, const CholeskyOptions& options = {});

/// The x with a x = b, where a is (..., N, N) and b is (..., N, K). As in PyTorch, b holds vectors
/// if it has one axis, or the shape of a less its last axis; x then does too.
Var solve(const Var& a, const Var& b);

/// How `solve_triangular` reads its matrix.
struct TriangularOptions {
  bool upper = false;          ///< Read the upper triangle, and not the lower.
  bool transpose = false;      ///< Solve with the transpose of that triangle.
  bool unitriangular = false;  ///< Take the diagonal to be 1, whatever it holds.
};

/// `solve` for one triangle of a. The other elements are not read, and their gradient is 0.
Var solve_triangular(const Var& a, const Var& b, const TriangularOptions& options);

/// The inverse. To multiply by it, `solve` is faster and more accurate.
Var inv(const Var& a);

/// The determinant. It and all its derivatives are right at a singular matrix too.
Var det(const Var& a);

/// The determinant as sign * exp(logabsdet).
struct SlogdetResult {
  Var sign;       ///< 1, -1 or 0. It is a constant.
  Var logabsdet;  ///< -inf for a singular matrix, whose gradient throws SingularError.
};

/// A determinant that neither overflows nor underflows.
SlogdetResult slogdet(const Var& a);

/// a = Q R, where a is (..., M, N), and K is the smaller of M and N.
struct QRResult {
  Var Q;  ///< (..., M, K), with orthonormal columns.
  Var R;  ///< (..., K, N), upper triangular, with nothing negative on its diagonal.
};

/// The reduced QR decomposition. It has a gradient where the first K columns are independent.
QRResult qr(const Var& a);

/// a = eigenvectors diag(eigenvalues) eigenvectorsᵀ.
struct EighResult {
  Var eigenvalues;  ///< (..., N), rising.
  /// (..., N, N), as columns. The largest element of each is positive; of several that are within
  /// 0.1% of that in magnitude, the first.
  Var eigenvectors;
};

/// The eigenvalues and vectors of (a + aᵀ) / 2. The vectors of a repeated value have no derivative:
/// a gradient that flows through them is not finite.
EighResult eigh(const Var& a);

/// The eigenvalues alone.
Var eigvalsh(const Var& a);

/// a = U diag(S) Vh, where a is (..., M, N), and K is the smaller of M and N.
struct SVDResult {
  Var U;   ///< (..., M, K), whose columns have the signs of `EighResult::eigenvectors`.
  Var S;   ///< (..., K), falling.
  Var Vh;  ///< (..., K, N).
};

/// The reduced singular value decomposition. The vectors of a repeated value have no derivative,
/// nor have those of 0 unless a is square: a gradient that flows through them is not finite.
SVDResult svd(const Var& a);

/// The singular values alone.
Var svdvals(const Var& a);

/// Where the rank of a matrix is cut off.
struct RankOptions {
  /// Singular values up to this share of the largest count as 0. By default it is the type's
  /// epsilon times the longer side.
  std::optional<double> rtol = {};
};

/// The pseudoinverse, (..., N, M). Its derivatives are those among matrices of the same rank.
Var pinv(const Var& a, const RankOptions& options = {});

/// The shortest x that minimizes |a x - b|, where a is (..., M, N), and b is as for `solve`.
Var lstsq(const Var& a, const Var& b, const RankOptions& options = {});

}  // namespace autodiff
