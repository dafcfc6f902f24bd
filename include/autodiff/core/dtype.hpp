#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace autodiff {

/// The type of every size and index.
using Index = std::int64_t;

/// A tensor's element type. Nothing converts between them implicitly.
enum class DType : std::uint8_t { f32, f64, i32, i64, u32, u64, boolean };

/// The C++ types that a tensor can hold.
template <class T>
concept Element = std::is_same_v<T, float> || std::is_same_v<T, double> ||
    std::is_same_v<T, std::int32_t> || std::is_same_v<T, std::int64_t> ||
    std::is_same_v<T, std::uint32_t> || std::is_same_v<T, std::uint64_t> || std::is_same_v<T, bool>;

template <Element T>
inline constexpr DType dtype_of = std::is_same_v<T, float>           ? DType::f32
                                  : std::is_same_v<T, double>        ? DType::f64
                                  : std::is_same_v<T, std::int32_t>  ? DType::i32
                                  : std::is_same_v<T, std::int64_t>  ? DType::i64
                                  : std::is_same_v<T, std::uint32_t> ? DType::u32
                                  : std::is_same_v<T, std::uint64_t> ? DType::u64
                                                                     : DType::boolean;

/// Only real tensors have gradients.
constexpr bool is_real(DType dtype) { return dtype == DType::f32 || dtype == DType::f64; }

constexpr bool is_integer(DType dtype) { return !is_real(dtype) && dtype != DType::boolean; }

/// Bytes per element.
constexpr std::size_t size_of(DType dtype) {
  if (dtype == DType::boolean) return 1;
  return dtype == DType::f64 || dtype == DType::i64 || dtype == DType::u64 ? 8 : 4;
}

/// "float32", "int64", "bool" and so on, as NumPy spells them.
std::string_view to_string(DType dtype);
std::ostream& operator<<(std::ostream& out, DType dtype);

}  // namespace autodiff
