#pragma once

// Going through the matrices of a batch.

#include <limits>

#include "core/fail.hpp"
#include "core/function_ref.hpp"
#include "cpu/linalg/matrix.hpp"

namespace autodiff::linalg {

/// The matrices of a tensor, by number.
template <class T>
class Stack {
 public:
  Stack(T* data, const Shape& shape) : data_(data), rows_(shape[-2]), columns_(shape[-1]) {}
  Matrix<T> operator[](Index i) const { return {data_ + i * rows_ * columns_, rows_, columns_}; }

 private:
  T* data_;
  Index rows_;
  Index columns_;
};

template <class T>
Stack<const T> inputs(const Tensor& x) {
  return {input<T>(x), x.shape()};
}

template <class T>
Stack<T> outputs(Tensor& x) {
  return {output<T>(x), x.shape()};
}

/// Calls `body(i)` for each matrix of x. Of their errors it throws the first, and names its matrix.
void for_each_matrix(const Tensor& x, FunctionRef<void(Index)> body);

template <class T>
bool all_finite(const T* begin, const T* end) {
  int result = 1;
  for (const T* x = begin; x < end; ++x) result &= std::abs(*x) <= std::numeric_limits<T>::max();
  return result != 0;
}

/// Checks the elements [begin, end) of a contiguous matrix.
template <class T>
void require_finite(const Matrix<const T>& a, const T* begin, const T* end) {
  if (all_finite(begin, end)) return;
  const T* bad = std::find_if(begin, end, [](T x) { return !std::isfinite(x); });
  fail<NonFiniteError>("the matrix is not finite: its element ({}, {}) is {}",
                       (bad - a.data) / a.stride, (bad - a.data) % a.stride, *bad);
}

template <class T>
Matrix<const T> checked(const Matrix<const T>& a) {
  require_finite(a, a.data, a.row(a.rows));
  return a;
}

}  // namespace autodiff::linalg
