#pragma once

// Products with a vector, through xtensor-blas and OpenBLAS. They use each element of the matrix
// once, so there is nothing to gain by packing it. `matrix_product` serves every shape.

#include <mutex>

#include "cpu/product.hpp"

namespace autodiff {

/// OpenBLAS's serial build gives two threads that call it at once the same scratch memory.
std::unique_lock<std::mutex> lock_if_serial();

/// y (rows) = a (rows, depth) x (depth), where y is contiguous and x's elements lie `x_step` apart.
/// No size is 0. Threaded, and cut by size alone.
template <class T>
void matrix_times_vector(Index rows, Index depth, Strided<const T> a, const T* x, Index x_step,
                         T* y, Write write);

}  // namespace autodiff
