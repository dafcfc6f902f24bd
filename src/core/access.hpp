#pragma once

// Unchecked access to a tensor's elements, for code that has validated its operands.

#include <type_traits>

#include "autodiff/core/tensor.hpp"

namespace autodiff {

struct detail::TensorAccess {
  static TensorBlock& block(const Tensor& tensor) { return tensor.block(); }

  static Tensor adopt(TensorBlock* block) {
    Tensor tensor;
    tensor.block_ = block;
    return tensor;
  }
};

namespace detail {
[[gnu::cold]] void report_read(const Tensor& tensor);
[[gnu::cold]] void report_write(const Tensor& tensor);
}  // namespace detail

/// A view with that shape, from that element of the tensor on. Its bounds are not checked.
Tensor view_at(const Tensor& whole, const Shape& shape, Index first_element);

template <class T>
const T* input(const Tensor& tensor) {
  if (detail::any_thread_traces()) detail::report_read(tensor);
  return static_cast<const T*>(detail::TensorAccess::block(tensor).data);
}

/// Raises the tensor's version, so take the pointer before a parallel loop and not inside it.
template <class T>
T* output(Tensor& tensor) {
  if (detail::any_thread_traces()) detail::report_write(tensor);
  auto& block = detail::TensorAccess::block(tensor);
  ++block.storage->version;
  return static_cast<T*>(block.data);
}

/// For comparing and subtracting; it does not count as a read.
inline const std::byte* address_of(const Tensor& tensor) {
  return static_cast<const std::byte*>(detail::TensorAccess::block(tensor).data);
}

/// Whether no other handle or view can see a write to this tensor.
inline bool is_sole_owner(const Tensor& tensor) {
  const auto& block = detail::TensorAccess::block(tensor);
  return block.references.load(std::memory_order_acquire) == 1 && !block.storage->borrowed &&
         block.storage->references.load(std::memory_order_acquire) == 1;
}

/// Whether both are handles to, or views of, the same elements.
inline bool share_storage(const Tensor& a, const Tensor& b) {
  return detail::TensorAccess::block(a).storage == detail::TensorAccess::block(b).storage;
}

/// A tensor that may be kept and written to: this one if nobody else has it, or else a copy.
inline Tensor owned(Tensor tensor) {
  if (is_sole_owner(tensor)) return tensor;
  return tensor.clone();
}

/// Whether the elements could be written without the version rising.
inline bool may_change_unseen(const Tensor& tensor) {
  const auto& storage = *detail::TensorAccess::block(tensor).storage;
  return storage.borrowed || storage.open_writers > 0;
}

inline std::size_t byte_size(const Tensor& tensor) {
  return static_cast<std::size_t>(tensor.size()) * size_of(tensor.dtype());
}

/// Calls `body(T{})`, with T = float or double as `dtype` says. Any other throws TypeError.
template <class Body>
decltype(auto) with_real_type(DType dtype, Body&& body) {
  if (dtype == DType::f32) return body(float{});
  if (dtype == DType::f64) return body(double{});
  detail::throw_unexpected(dtype, "float32 or float64");
}

/// Calls `body(T{})`, with T the element type that `dtype` names.
template <class Body>
decltype(auto) with_any_type(DType dtype, Body&& body) {
  switch (dtype) {
    case DType::f32: return body(float{});
    case DType::f64: return body(double{});
    case DType::i32: return body(std::int32_t{});
    case DType::i64: return body(std::int64_t{});
    case DType::u32: return body(std::uint32_t{});
    case DType::u64: return body(std::uint64_t{});
    case DType::boolean: return body(bool{});
  }
  detail::throw_unexpected(dtype, "an element type");
}

/// One of two values, such as another library's names for the real types. Any other type throws.
template <class Value>
Value by_real_type(DType dtype, Value for_float32, Value for_float64) {
  return with_real_type(
      dtype, [&]<class T>(T) { return std::is_same_v<T, float> ? for_float32 : for_float64; });
}

}  // namespace autodiff
