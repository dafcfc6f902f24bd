#pragma once

// Matrix products, through cuBLAS.

#include "autodiff/core/into.hpp"

namespace autodiff::gpu {

/// Row-major matrices whose rows lie `stride` elements apart, read as they are or transposed.
template <class T>
struct Factor {
  const T* data;
  Index stride;
  bool transposed = false;
  Index batch_step = 0;  ///< From one matrix to the next; 0 repeats the first.
};

template <class T>
struct Product {
  T* data;
  Index stride;
  Write write = Write::overwrite;
  Index batch_step = 0;
};

/// The sizes in C (rows, columns) = A (rows, depth) B (depth, columns), after any transposition.
struct ProductSize {
  Index rows;
  Index columns;
  Index depth;
  Index batches = 1;
};

/// Any size may be 0.
template <class T>
void multiply(Device device, ProductSize size, Factor<T> a, Factor<T> b, Product<T> c);

/// Opens cuBLAS and finds every function that `multiply` calls, which needs no GPU.
void load_cublas();

}  // namespace autodiff::gpu
