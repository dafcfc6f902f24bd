#pragma once

// The general matrix product, through xtensor-blas and OpenBLAS.

#include "autodiff/core/into.hpp"

namespace autodiff {

/// A row-major matrix whose rows lie `stride` elements apart, read as it is or transposed.
template <class T>
struct Factor {
  const T* data;
  Index stride;
  bool transposed = false;
};

/// The sizes in C (rows, columns) = A (rows, depth) B (depth, columns), after any transposition.
struct ProductSize {
  Index rows;
  Index columns;
  Index depth;
};

/// Any size may be 0. Large products are cut into tiles by size alone, and the tiles threaded.
template <class T>
void blas_product(ProductSize size, Factor<T> a, Factor<T> b, T* c, Index c_stride, Write write);

}  // namespace autodiff
