#pragma once

// Tensors as a safetensors file holds them, and the writing of that file.

#include <span>
#include <string>
#include <vector>

#include "autodiff/io/safetensors.hpp"
#include "io/stored_type.hpp"

namespace autodiff {

struct StoredTensor {
  /// On the host, and narrowed if it is real. Throws ValueError if a value would overflow.
  static StoredTensor of(std::string name, const Tensor& tensor,
                         Precision precision = Precision::full);

  /// The integers of a quantized weight.
  static StoredTensor integers_of(std::string name, const Tensor& weight);

  [[nodiscard]] std::span<const std::byte> bytes() const {
    return memory.bytes().first(shape.size() * type.size);
  }

  std::string name;
  StoredType type;
  Shape shape;
  Tensor memory;
};

std::vector<StoredTensor> stored_tensors(const std::vector<NamedTensor>& tensors,
                                         Precision precision = Precision::full);

/// As `write_safetensors`.
void write_stored(const std::vector<StoredTensor>& tensors, const Metadata& metadata,
                  const std::string& path);

}  // namespace autodiff
