#pragma once

// The host kernels of linear algebra, on batches of matrices. Operands have been validated, and
// results allocated. A matrix that will not do throws an error that names it; of several, the
// first.

#include "autodiff/core/tensor.hpp"
#include "cpu/linalg/elimination.hpp"

namespace autodiff::linalg {

/// The axes before the last two.
inline Shape batch_of(const Shape& shape) {
  return Shape(std::span(shape.begin(), shape.end() - 2));
}

/// The lower factor of (a + aᵀ) / 2.
void cholesky(const Tensor& a, Tensor& l);

/// The results of `factor_lu`, with int32 pivots. It refuses a singular matrix.
void lu(const Tensor& a, Tensor& factors, Tensor& pivots);

/// x = a⁻¹ b or a⁻ᵀ b. The batches of a and b broadcast to that of x.
void lu_solve(const Tensor& factors, const Tensor& pivots, bool transpose, const Tensor& b,
              Tensor& x);
void solve_triangular(const Tensor& a, Triangle triangle, bool transpose, const Tensor& b,
                      Tensor& x);

/// The determinants, or the logarithms of their magnitudes; and their signs.
void determinant(const Tensor& a, bool logarithm, Tensor& values, Tensor& signs);
void cofactors(const Tensor& a, Tensor& result);

void qr(const Tensor& a, Tensor& q, Tensor& r);

/// These find the values alone if the tensors for the vectors are empty.
void eigh(const Tensor& a, Tensor& values, Tensor& vectors);
void svd(const Tensor& a, Tensor& u, Tensor& values, Tensor& vh);

}  // namespace autodiff::linalg
