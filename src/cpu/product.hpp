#pragma once

// Matrix products on the host.

#include "autodiff/core/into.hpp"

namespace autodiff {

/// A matrix whose element (i, j) is data[i * row_step + j * column_step]. One of the steps is 1.
template <class T>
struct Strided {
  T* data = nullptr;
  Index row_step = 0;
  Index column_step = 0;

  [[nodiscard]] Strided transposed() const { return {data, column_step, row_step}; }

  /// What lies below and to the right of an element.
  [[nodiscard]] Strided at(Index row, Index column) const {
    return {data + row * row_step + column * column_step, row_step, column_step};
  }
};

/// The sizes in c (rows, columns) = a (rows, depth) b (depth, columns). Any may be 0.
struct ProductSize {
  Index rows;
  Index columns;
  Index depth;
};

/// How many products of one size there are, and how far each one's operands lie from the last's.
struct Repeat {
  Index count = 1;
  Index a = 0;
  Index b = 0;
  Index c = 0;
};

/// c = a b + bias.
template <class T>
struct Matmul {
  ProductSize size;
  Strided<const T> a;
  Strided<const T> b = {};
  Strided<T> c;
  Write write = Write::overwrite;
  Repeat repeat = {};
  const T* bias = nullptr;    // a row, or null
  const T* panels = nullptr;  // b as `Packed` holds it, if that is at hand

  /// The transpose of c, as the product of the transposes. Without the bias and the panels.
  [[nodiscard]] Matmul transposed() const {
    return {{size.columns, size.rows, size.depth},
            b.transposed(),
            a.transposed(),
            c.transposed(),
            write,
            {repeat.count, repeat.b, repeat.a, repeat.c}};
  }

  /// The repeats [begin, end).
  [[nodiscard]] Matmul matrices(Index begin, Index end) const {
    Matmul some = *this;
    some.a.data += begin * repeat.a;
    some.b.data += begin * repeat.b;
    some.c.data += begin * repeat.c;
    some.repeat.count = end - begin;
    return some;
  }
};

/// Computes one that has no bias or panels, and in which c's rows are contiguous, in the way that
/// is quickest for its sizes. Threaded, with the same result on any number of threads.
void matrix_product(const Matmul<float>& product);
void matrix_product(const Matmul<double>& product);

}  // namespace autodiff
