#pragma once

// Ways to make a tensor or a ragged batch. Those that take no device make it on the host. Values
// that do not fill their shape throw ShapeError.

#include <initializer_list>
#include <span>
#include <vector>

#include "autodiff/core/ragged.hpp"
#include "autodiff/core/random.hpp"
#include "autodiff/core/tensor.hpp"

namespace autodiff {

/// A new tensor: `empty` leaves its elements unset, and `zeros`, `ones` and `full` set them all.
Tensor empty(const Shape& shape, DType dtype = DType::f32, Device device = {});
Tensor zeros(const Shape& shape, DType dtype = DType::f32, Device device = {});
Tensor ones(const Shape& shape, DType dtype = DType::f32, Device device = {});
Tensor full(const Shape& shape, double value, DType dtype = DType::f32, Device device = {});

/// `empty_like`, `zeros_like`, `ones_like` and `full_like` take the shape, type and device of
/// another tensor.
Tensor empty_like(const Tensor& other);
Tensor zeros_like(const Tensor& other);
Tensor ones_like(const Tensor& other);
Tensor full_like(const Tensor& other, double value);

/// The vector of start + k step, for k from 0, up to but not including stop. By default it starts
/// at 0.
Tensor arange(double start, double stop, double step = 1, DType dtype = DType::f32);
inline Tensor arange(double stop, DType dtype = DType::f32) { return arange(0, stop, 1, dtype); }

/// `count` evenly spaced values, both ends included.
Tensor linspace(double first, double last, Index count, DType dtype = DType::f32);

/// The identity matrix.
Tensor eye(Index size, DType dtype = DType::f32);

/// Random values: `uniform` over [low, high), or `normal`. They are drawn in float64 and rounded,
/// so that one seed gives the same values in both real types.
Tensor uniform(const Shape& shape, Rng& rng, double low = 0, double high = 1,
               DType dtype = DType::f32);
Tensor uniform(const Shape& shape, Rng& rng, DType dtype);
Tensor normal(const Shape& shape, Rng& rng, double mean = 0, double deviation = 1,
              DType dtype = DType::f32);
Tensor normal(const Shape& shape, Rng& rng, DType dtype);

/// Copies row-major elements from raw memory, which need not be aligned.
Tensor from_bytes(std::span<const std::byte> bytes, const Shape& shape, DType dtype);

/// Copies values. The C++ type decides the dtype: `tensor({0.5, 1.5})` is float64, `tensor({1.0f})`
/// float32 and `tensor({{1, 2}, {3, 4}})` an int32 matrix.
template <Element T>
Tensor tensor(std::span<const T> values, const Shape& shape) {
  return from_bytes(std::as_bytes(values), shape, dtype_of<T>);
}

template <Element T>
Tensor tensor(const std::vector<T>& values, const Shape& shape) {
  if constexpr (std::is_same_v<T, bool>) {
    return tensor(std::vector<std::int32_t>(values.begin(), values.end()), shape).to(dtype_of<T>);
  } else {
    return tensor(std::span<const T>(values), shape);
  }
}

template <Element T>
Tensor tensor(const std::vector<T>& values) {
  return tensor(values, {static_cast<Index>(values.size())});
}

template <Element T>
Tensor tensor(std::initializer_list<T> values, const Shape& shape) {
  return tensor(std::span(values.begin(), values.size()), shape);
}

template <Element T>
Tensor tensor(std::initializer_list<T> values) {
  return tensor(values, {static_cast<Index>(values.size())});
}

namespace detail {
void check_row_size(std::size_t size, std::size_t first_size);
}

template <Element T>
Tensor tensor(std::initializer_list<std::initializer_list<T>> rows) {
  std::vector<T> values;
  for (const auto& row : rows) {
    detail::check_row_size(row.size(), rows.begin()->size());
    for (const T value : row) values.push_back(value);
  }
  const auto count = static_cast<Index>(rows.size());
  return tensor(values, {count, count == 0 ? 0 : static_cast<Index>(rows.begin()->size())});
}

/// A tensor of rank 0.
template <Element T>
Tensor scalar(T value) {
  return tensor(std::span<const T>(&value, 1), Shape{});
}

/// Copies sequences of single values, such as ids, into a batch whose data is a vector. There may
/// be none, and any may be empty: `ragged({{3, 1}, {4}})`.
template <Element T>
Ragged ragged(const std::vector<std::vector<T>>& sequences) {
  std::vector<T> values;
  std::vector<Index> lengths;
  for (const std::vector<T>& sequence : sequences) {
    values.insert(values.end(), sequence.begin(), sequence.end());
    lengths.push_back(static_cast<Index>(sequence.size()));
  }
  return {tensor(values), Layout(lengths)};
}

template <Element T>
Ragged ragged(std::initializer_list<std::initializer_list<T>> sequences) {
  return ragged(std::vector<std::vector<T>>(sequences.begin(), sequences.end()));
}

}  // namespace autodiff
