#include "ops/check.hpp"

#include <limits>

#include "core/context.hpp"
#include "kernels/arithmetic.hpp"

namespace autodiff {

void Check::real(std::string_view name, const Tensor& tensor) const {
  defined(name, tensor);
  if (!is_real(tensor.dtype())) {
    fail<TypeError>("{} must be float32 or float64, not {}", name, tensor.dtype());
  }
}

void Check::real(std::string_view name, const Tensor& tensor, int expected_rank) const {
  real(name, tensor);
  rank(name, tensor, expected_rank);
}

void Check::rank(std::string_view name, const Tensor& tensor, int expected) const {
  defined(name, tensor);
  if (tensor.rank() != expected) {
    fail<ShapeError>("{} is {} but must have rank {}", name, tensor.shape(), expected);
  }
}

void Check::shape(std::string_view name, const Tensor& tensor, const Shape& expected) const {
  defined(name, tensor);
  if (tensor.shape() != expected) {
    fail<ShapeError>("{} is {} but must be {}", name, tensor.shape(), expected);
  }
}

void Check::dtype(std::string_view name, const Tensor& tensor, DType expected) const {
  defined(name, tensor);
  if (tensor.dtype() != expected) {
    fail<TypeError>("{} is {} but must be {}", name, tensor.dtype(), expected);
  }
}

void Check::same_device(std::string_view name, const Tensor& tensor, const Tensor& other) const {
  defined(name, tensor);
  if (tensor.device() != other.device()) {
    fail<DeviceError>("{} is on {} but the other operands are on {}", name, tensor.device(),
                      other.device());
  }
}

void Check::same_type(std::string_view name, const Tensor& tensor, const Tensor& other) const {
  same_device(name, tensor, other);
  if (tensor.dtype() != other.dtype()) {
    fail<TypeError>("{} is {} but the other operands are {}; cast one, or make it with that DType",
                    name, tensor.dtype(), other.dtype());
  }
}

void Check::like(std::string_view name, const Tensor& tensor, const Tensor& other) const {
  like(name, tensor, other, other.shape());
}

void Check::like(std::string_view name, const Tensor& tensor, const Tensor& other,
                 const Shape& expected) const {
  same_type(name, tensor, other);
  shape(name, tensor, expected);
}

Tensor Check::indices(std::string_view name, const Tensor& tensor, const Tensor& other) const {
  same_device(name, tensor, other);
  if (!is_integer(tensor.dtype())) {
    fail<TypeError>("{} must be integers, not {}", name, tensor.dtype());
  }
  if (tensor.dtype() != DType::u64) return tensor.to(DType::i64);
  // A value past 2^63 would turn negative, and read as "none" instead of "out of range".
  const Tensor limit = scalar<std::uint64_t>(std::numeric_limits<Index>::max());
  Tensor bounded = empty_like(tensor);
  kernels<ArithmeticKernels>(tensor.device())
      .combine(Arithmetic::minimum, tensor, limit.to(tensor.device()), overwrite(bounded));
  return bounded.to(DType::i64);
}

Layout Check::sequences(const Layout& layout, Index rows) const {
  if (!layout.defined()) return with_context(op_, [&] { return layout.or_one_sequence(rows); });
  if (layout.rows() != rows) {
    fail<ShapeError>("the lengths sum to {} but there are {} rows", layout.rows(), rows);
  }
  return layout;
}

Into Check::prepare(std::string_view name, Into into, const Tensor& other,
                    const Shape& expected) const {
  if (!into) return into;
  if (into.tensor->defined()) {
    like(name, *into.tensor, other, expected);
    return into;
  }
  *into.tensor = empty_like(other, expected);
  return overwrite(*into.tensor);
}

}  // namespace autodiff
