#include "io/stored_type.hpp"

#include <vector>

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "core/fail.hpp"

namespace autodiff {
namespace {

float from_bfloat16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

float from_float16(std::uint16_t bits) {
  const std::uint32_t exponent = (bits >> 10) & 31;
  const std::uint32_t fraction = bits & 1023;
  const std::uint32_t wide_exponent = exponent == 31 ? 255 : exponent + (127 - 15);
  const float magnitude = exponent == 0
                              ? static_cast<float>(fraction) * 0x1p-24F
                              : std::bit_cast<float>(wide_exponent << 23 | fraction << 13);
  return (bits >> 15) != 0 ? -magnitude : magnitude;
}

/// Where a tensor's elements are stored, and how.
struct Elements {
  void read(std::span<std::byte> bytes) const {
    file.read(offset, bytes);
    if (order == std::endian::little) return;
    for (std::size_t at = 0; at < bytes.size(); at += size) {
      std::ranges::reverse(bytes.subspan(at, size));
    }
  }

  const InputFile& file;
  std::uint64_t offset;
  std::size_t size;
  std::endian order;
};

template <class Narrow, class Wide>
void widen(const Elements& stored, Tensor& tensor, Wide (*convert)(Narrow)) {
  std::vector<Narrow> narrow(tensor.size());
  stored.read(std::as_writable_bytes(std::span(narrow)));
  std::transform(narrow.begin(), narrow.end(), output<Wide>(tensor), convert);
}

template <class Narrow>
std::int32_t to_int32(Narrow value) {
  return value;
}

}  // namespace

Shape stored_shape(std::span<const Index> sizes) {
  try {
    return Shape(sizes);
  } catch (const ShapeError& error) {
    throw FileError(error.what());
  }
}

Tensor read_elements(const InputFile& file, std::uint64_t offset, const StoredType& type,
                     const Shape& shape, std::endian order) {
  const Elements stored{file, offset, type.size, order};
  Tensor tensor = empty(shape, type.dtype);
  if (type.name == "F16") {
    widen(stored, tensor, from_float16);
  } else if (type.name == "BF16") {
    widen(stored, tensor, from_bfloat16);
  } else if (type.name == "I16") {
    widen(stored, tensor, to_int32<std::int16_t>);
  } else if (type.name == "U16") {
    widen(stored, tensor, to_int32<std::uint16_t>);
  } else if (type.name == "I8") {
    widen(stored, tensor, to_int32<std::int8_t>);
  } else if (type.name == "U8") {
    widen(stored, tensor, to_int32<std::uint8_t>);
  } else {
    const std::span bytes(output<std::byte>(tensor), byte_size(tensor));
    stored.read(bytes);
    const auto is_invalid = [](std::byte byte) { return byte > std::byte{1}; };
    if (type.dtype == DType::boolean && std::any_of(bytes.begin(), bytes.end(), is_invalid)) {
      fail<FileError>("a boolean tensor holds a value above 1");
    }
  }
  return tensor;
}

}  // namespace autodiff
