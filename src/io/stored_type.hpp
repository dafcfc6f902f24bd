#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "autodiff/core/tensor.hpp"
#include "io/file.hpp"

namespace autodiff {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

/// An element type as safetensors names it, and the type that we read it as.
struct StoredType {
  std::string_view name;
  DType dtype;
  std::size_t size;
};

/// How we write a type.
constexpr StoredType stored_type(DType dtype) {
  return {detail::info(dtype).safetensors_name, dtype, size_of(dtype)};
}

/// Those that we write, and then those that we widen as we read them.
inline constexpr auto stored_types = []<std::size_t... I>(std::index_sequence<I...>) {
  return std::to_array<StoredType>({stored_type(static_cast<DType>(I))...,
                                    {"F16", DType::f32, 2},
                                    {"BF16", DType::f32, 2},
                                    {"I16", DType::i32, 2},
                                    {"U16", DType::i32, 2},
                                    {"I8", DType::i32, 1},
                                    {"U8", DType::i32, 1}});
}
(std::make_index_sequence<detail::dtype_count>());

/// Null if we cannot read that type.
inline const StoredType* find_stored_type(std::string_view name) {
  const auto* found = std::ranges::find(stored_types, name, &StoredType::name);
  return found == stored_types.end() ? nullptr : found;
}

/// Throws FileError, without a path, if the sizes make no shape.
Shape stored_shape(std::span<const Index> sizes);

/// Reads a tensor that is known to lie within the file, widening narrow types.
Tensor read_elements(const InputFile& file, std::uint64_t offset, const StoredType& type,
                     const Shape& shape, std::endian order = std::endian::little);

}  // namespace autodiff
