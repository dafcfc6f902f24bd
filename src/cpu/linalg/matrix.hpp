#pragma once

// Views of single matrices, on which the factorizations are written.

#include <algorithm>
#include <array>
#include <cmath>

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "cpu/product.hpp"

namespace autodiff::linalg {

/// Rows that lie `stride` elements apart; or columns, if it is `transposed`.
template <class T>
struct Matrix {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index stride = columns;
  bool transposed = false;

  T& operator()(Index i, Index j) const {
    return data[transposed ? j * stride + i : i * stride + j];
  }

  /// Only for a matrix that is not transposed.
  [[nodiscard]] T* row(Index i) const { return data + i * stride; }

  [[nodiscard]] Matrix block(Index i, Index j, Index height, Index width) const {
    return {data + (transposed ? j * stride + i : i * stride + j), height, width, stride,
            transposed};
  }
  [[nodiscard]] Matrix top(Index height) const { return block(0, 0, height, columns); }
  [[nodiscard]] Matrix from(Index i, Index j = 0) const {
    return block(i, j, rows - i, columns - j);
  }
  [[nodiscard]] Matrix t() const { return {data, columns, rows, stride, !transposed}; }
  [[nodiscard]] Matrix<const T> read_only() const {
    return {data, rows, columns, stride, transposed};
  }
  [[nodiscard]] Strided<T> strided() const {
    return {data, transposed ? 1 : stride, transposed ? stride : 1};
  }
};

/// A matrix with elements of its own, which are not set.
template <class T>
class Scratch : public Matrix<T> {
 public:
  Scratch(Index height, Index width) : Matrix<T>{nullptr, height, width} {
    if (height * width > std::ssize(few_)) many_ = empty({height, width}, dtype_of<T>);
    this->data = many_.defined() ? output<T>(many_) : few_.data();
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

 private:
  std::array<T, 64> few_;
  Tensor many_;
};

/// to = scale * from. It goes by tiles, since either may be transposed.
template <class From, class To>
void copy(const Matrix<From>& from, const Matrix<To>& to, double scale = 1) {
  if (to.transposed) return copy(from.t(), to.t(), scale);
  const auto factor = static_cast<std::common_type_t<From, To>>(scale);
  const Index tile = from.transposed ? 16 : to.columns;
  for (Index first = 0; first < to.columns; first += tile) {
    const Index last = std::min(first + tile, to.columns);
    for (Index i = 0; i < to.rows; ++i) {
      for (Index j = first; j < last; ++j) to.row(i)[j] = static_cast<To>(factor * from(i, j));
    }
  }
}

/// Calls `body(i, j)` for all i <= j < size, in an order that suits (i, j) and (j, i) alike.
template <class Body>
void for_each_pair(Index size, const Body& body) {
  constexpr Index tile = 16;
  for (Index first = 0; first < size; first += tile) {
    const Index last = std::min(first + tile, size);
    for (Index i = 0; i < last; ++i) {
      for (Index j = std::max(first, i); j < last; ++j) body(i, j);
    }
  }
}

inline void set_identity(const Matrix<double>& a) {
  for (Index i = 0; i < a.rows; ++i) {
    std::fill_n(a.row(i), a.columns, 0.0);
    if (i < a.columns) a(i, i) = 1;
  }
}

/// c = a b, where c is not transposed.
template <class A, class B, class T>
void multiply(const Matrix<A>& a, const Matrix<B>& b, const Matrix<T>& c,
              Write write = Write::overwrite) {
  if (c.rows * c.columns * a.columns <= 64) {  // less work than choosing a kernel
    for (Index i = 0; i < c.rows; ++i) {
      for (Index j = 0; j < c.columns; ++j) {
        T sum = write == Write::add ? c(i, j) : 0;
        for (Index k = 0; k < a.columns; ++k) sum += a(i, k) * b(k, j);
        c(i, j) = sum;
      }
    }
    return;
  }
  matrix_product(Matmul<T>{{c.rows, c.columns, a.columns},
                           a.read_only().strided(),
                           b.read_only().strided(),
                           c.strided(),
                           write});
}

/// c -= a b. Products can only add, so the smaller factor is negated.
template <class A, class B, class T>
void subtract_product(const Matrix<A>& a, const Matrix<B>& b, const Matrix<T>& c) {
  if (a.rows <= b.columns) {
    const Scratch<T> negated(a.rows, a.columns);
    copy(a, negated, -1);
    multiply(negated, b, c, Write::add);
  } else {
    const Scratch<T> negated(b.rows, b.columns);
    copy(b, negated, -1);
    multiply(a, negated, c, Write::add);
  }
}

/// Where a recursion cuts `size` in two: near the middle, at a multiple of the size of its leaves.
constexpr Index middle_of(Index size, Index leaf) { return (size / 2 + leaf - 1) / leaf * leaf; }

/// A power of two near a magnitude. Dividing by it is exact, and keeps squares within range.
inline double scale_of(double magnitude) {
  return magnitude == 0 ? 1 : std::ldexp(1.0, std::clamp(std::ilogb(magnitude), -1000, 1000));
}

}  // namespace autodiff::linalg
