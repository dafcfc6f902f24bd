#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace autodiff {

/// The type of every size and index.
using Index = std::int64_t;

/// A tensor's element type. Nothing converts between them implicitly.
enum class DType : std::uint8_t {
  f32,      ///< `float`
  f64,      ///< `double`
  i32,      ///< `std::int32_t`
  i64,      ///< `std::int64_t`
  u32,      ///< `std::uint32_t`
  u64,      ///< `std::uint64_t`
  boolean,  ///< `bool`, one byte each
};

namespace detail {

enum class DTypeKind : std::uint8_t { real, integer, boolean };

struct DTypeInfo {
  std::string_view name;
  std::string_view safetensors_name;
  DTypeKind kind;
  std::size_t size;
};

/// The C++ type of each DType, in their order.
using ElementTypes =
    std::tuple<float, double, std::int32_t, std::int64_t, std::uint32_t, std::uint64_t, bool>;

[[noreturn]] void throw_unexpected(DType dtype, std::string_view expected);

/// All else that is known of a type. No switch over DType has a default, so that the compiler finds
/// each place that a new type needs.
constexpr DTypeInfo info(DType dtype) {
  switch (dtype) {
    case DType::f32: return {"float32", "F32", DTypeKind::real, 4};
    case DType::f64: return {"float64", "F64", DTypeKind::real, 8};
    case DType::i32: return {"int32", "I32", DTypeKind::integer, 4};
    case DType::i64: return {"int64", "I64", DTypeKind::integer, 8};
    case DType::u32: return {"uint32", "U32", DTypeKind::integer, 4};
    case DType::u64: return {"uint64", "U64", DTypeKind::integer, 8};
    case DType::boolean: return {"bool", "BOOL", DTypeKind::boolean, 1};
  }
  return {"unknown", "", DTypeKind::boolean, 1};
}

inline constexpr std::size_t dtype_count = std::tuple_size_v<ElementTypes>;

/// T's position among the ElementTypes, or `dtype_count`.
template <class T, std::size_t Position = 0>
constexpr std::size_t position_of_type() {
  if constexpr (Position < dtype_count) {
    using Listed = std::tuple_element_t<Position, ElementTypes>;
    static_assert(sizeof(Listed) == info(static_cast<DType>(Position)).size);
    return std::is_same_v<T, Listed> ? Position : position_of_type<T, Position + 1>();
  } else {
    return dtype_count;
  }
}

}  // namespace detail

/// The C++ types that a tensor can hold.
template <class T>
concept Element = (detail::position_of_type<T>() < detail::dtype_count);

/// The DType of a tensor that holds T.
template <Element T>
inline constexpr DType dtype_of = static_cast<DType>(detail::position_of_type<T>());

/// float32 or float64. Only real tensors have gradients.
constexpr bool is_real(DType dtype) { return detail::info(dtype).kind == detail::DTypeKind::real; }

/// Signed or unsigned; bool is not an integer.
constexpr bool is_integer(DType dtype) {
  return detail::info(dtype).kind == detail::DTypeKind::integer;
}

/// Bytes per element.
constexpr std::size_t size_of(DType dtype) { return detail::info(dtype).size; }

/// "float32", "int64", "bool" and so on, as NumPy spells them.
std::string_view to_string(DType dtype);

/// Prints that name.
std::ostream& operator<<(std::ostream& out, DType dtype);

}  // namespace autodiff
