#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "core/int8_weights.hpp"
#include "core/parallel.hpp"
#include "io/header.hpp"
#include "io/writer.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

/// Drops the lowest bits, rounding to the nearest, and to an even number in a tie.
std::uint32_t without_bits(std::uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

/// These two take a finite magnitude, and may give the bits of infinity or more.
std::uint32_t to_bfloat16(float magnitude) {
  return without_bits(std::bit_cast<std::uint32_t>(magnitude), 16);
}

std::uint32_t to_float16(float magnitude) {
  if (magnitude < 0x1p-14F) return static_cast<std::uint32_t>(std::lrint(magnitude * 0x1p24F));
  return without_bits(std::bit_cast<std::uint32_t>(magnitude) - ((127 - 15) << 23), 13);
}

StoredTensor without_elements(std::string name, std::string_view type_name, const Shape& shape) {
  const StoredType& type = *find_stored_type(type_name);
  const Index words = ceil_div(shape.size() * static_cast<Index>(type.size), 4);
  return {std::move(name), type, shape, empty({words}, DType::i32)};
}

template <class T>
void narrow(std::span<const T> values, Precision precision, StoredTensor& stored) {
  const bool is_float16 = precision == Precision::float16;
  const std::uint32_t infinity = is_float16 ? 0x7c00 : 0x7f80;
  auto* to = output<std::byte>(stored.memory);
  for (const T value : values) {
    std::uint32_t bits = std::isnan(value) ? 0x7fff : infinity;
    if (std::isfinite(value)) {
      const auto magnitude =
          static_cast<float>(std::min<T>(std::abs(value), std::numeric_limits<float>::max()));
      bits = is_float16 ? to_float16(magnitude) : to_bfloat16(magnitude);
      if (bits >= infinity) {
        fail<ValueError>("{} holds {}, which is too large for {}", quoted_name(stored.name), value,
                         is_float16 ? "float16" : "bfloat16");
      }
    }
    const auto half = static_cast<std::uint16_t>(std::signbit(value) ? bits | 0x8000 : bits);
    std::memcpy(std::exchange(to, to + sizeof half), &half, sizeof half);
  }
}

}  // namespace

StoredTensor StoredTensor::of(std::string name, const Tensor& tensor, Precision precision) {
  Check("write_safetensors").defined(name, tensor);
  const Tensor on_host = tensor.to(Device::cpu());
  if (precision == Precision::full || !is_real(tensor.dtype())) {
    return {std::move(name), stored_type(tensor.dtype()), tensor.shape(), on_host};
  }
  StoredTensor stored = without_elements(
      std::move(name), precision == Precision::float16 ? "F16" : "BF16", tensor.shape());
  with_real_type(tensor.dtype(),
                 [&]<class T>(T) { narrow<T>(on_host.values<T>(), precision, stored); });
  return stored;
}

StoredTensor StoredTensor::integers_of(std::string name, const Tensor& weight) {
  StoredTensor stored = without_elements(std::move(name), "I8", weight.shape());
  const Tensor scales = int8::scales_of(weight), on_host = weight.to(Device::cpu());
  auto* integers = output<std::int8_t>(stored.memory);
  const Index width = weight.shape(-1);
  for (Index first = 0; const float scale : scales.values<float>()) {
    int8::integers_of(on_host.values<float>().subspan(first, width), scale, integers + first);
    first += width;
  }
  return stored;
}

std::vector<StoredTensor> stored_tensors(const std::vector<NamedTensor>& tensors,
                                         Precision precision) {
  std::vector<StoredTensor> stored;
  stored.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors)
    stored.push_back(StoredTensor::of(name, tensor, precision));
  return stored;
}

}  // namespace autodiff
