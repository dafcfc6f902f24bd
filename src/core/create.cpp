#include "autodiff/core/create.hpp"

#include <algorithm>
#include <cmath>

#include "core/access.hpp"
#include "core/fail.hpp"
#include "core/observer.hpp"

namespace autodiff {
namespace {

template <class Element>
Tensor generate(const Shape& shape, DType dtype, const Element& element) {
  Tensor result = empty(shape, dtype == DType::f32 ? dtype : DType::f64);
  with_real_type(result.dtype(), [&]<class T>(T) {
    T* values = output<T>(result);
    for (Index i = 0; i < result.size(); ++i) values[i] = static_cast<T>(element(i));
  });
  return result.to(dtype);
}

}  // namespace

Tensor full(const Shape& shape, double value, DType dtype, Device device) {
  Tensor result = empty(shape, dtype, device);
  result.fill(value);
  return result;
}

Tensor zeros(const Shape& shape, DType dtype, Device device) {
  return full(shape, 0, dtype, device);
}

Tensor ones(const Shape& shape, DType dtype, Device device) {
  return full(shape, 1, dtype, device);
}

Tensor empty_like(const Tensor& other) {
  return empty(other.shape(), other.dtype(), other.device());
}

Tensor full_like(const Tensor& other, double value) {
  return full(other.shape(), value, other.dtype(), other.device());
}

Tensor zeros_like(const Tensor& other) { return full_like(other, 0); }

Tensor ones_like(const Tensor& other) { return full_like(other, 1); }

Tensor arange(double start, double stop, double step, DType dtype) {
  const double count = std::ceil((stop - start) / step);
  if (!(std::abs(count) < 0x1p56)) {
    fail<ValueError>("arange: steps of {} do not lead from {} to {}", step, start, stop);
  }
  return generate({std::max<Index>(0, static_cast<Index>(count))}, dtype,
                  [&](Index i) { return start + static_cast<double>(i) * step; });
}

Tensor linspace(double first, double last, Index count, DType dtype) {
  const auto intervals = static_cast<double>(std::max<Index>(count, 2) - 1);
  return generate({count}, dtype, [&](Index i) {
    return std::lerp(first, last, static_cast<double>(i) / intervals);
  });
}

Tensor eye(Index size, DType dtype) {
  return generate({size, size}, dtype, [&](Index i) { return i % (size + 1) == 0 ? 1 : 0; });
}

Tensor uniform(const Shape& shape, Rng& rng, double low, double high, DType dtype) {
  return drawn("uniform", rng, {}, [=](Rng& stream, const Tensor&) {
    return generate(shape, dtype, [&](Index) { return stream.uniform(low, high); });
  });
}

Tensor uniform(const Shape& shape, Rng& rng, DType dtype) {
  return uniform(shape, rng, 0, 1, dtype);
}

Tensor normal(const Shape& shape, Rng& rng, double mean, double deviation, DType dtype) {
  return drawn("normal", rng, {}, [=](Rng& stream, const Tensor&) {
    return generate(shape, dtype, [&](Index) { return stream.normal(mean, deviation); });
  });
}

Tensor normal(const Shape& shape, Rng& rng, DType dtype) { return normal(shape, rng, 0, 1, dtype); }

Tensor from_bytes(std::span<const std::byte> bytes, const Shape& shape, DType dtype) {
  if (bytes.size() != shape.size() * size_of(dtype)) {
    fail<ShapeError>("shape {} needs {} {} values, but {} were given", shape, shape.size(), dtype,
                     static_cast<double>(bytes.size()) / static_cast<double>(size_of(dtype)));
  }
  Tensor result = empty(shape, dtype);
  if (dtype == DType::boolean) {
    std::transform(bytes.begin(), bytes.end(), output<bool>(result),
                   [](std::byte byte) { return byte != std::byte{0}; });
  } else {
    std::copy(bytes.begin(), bytes.end(), output<std::byte>(result));
  }
  return result;
}

void detail::check_row_size(std::size_t size, std::size_t first_size) {
  if (size != first_size) {
    fail<ShapeError>("tensor: one row has {} values but the first has {}", size, first_size);
  }
}

}  // namespace autodiff
