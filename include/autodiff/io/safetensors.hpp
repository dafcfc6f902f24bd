#pragma once

// Any named tensors, in safetensors files.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "autodiff/core/error.hpp"
#include "autodiff/core/tensor.hpp"
#include "autodiff/io/write_file.hpp"

namespace autodiff {

/// Text that a file keeps beside its tensors. Keys and values are UTF-8.
using Metadata = std::map<std::string, std::string>;

/// How a file stores real numbers. The 16-bit types round to the nearest, and are read as float32.
enum class Precision : std::uint8_t {
  full,      ///< In the tensor's own type.
  float16,   ///< With 11 bits of precision. Writing a finite value beyond 65,504 throws ValueError.
  bfloat16,  ///< With 8 bits of precision, and float32's range.
};

/// An entry of a safetensors file.
struct NamedTensor {
  std::string name;  ///< In UTF-8, and unique in its file.
  Tensor tensor;     ///< Undefined if the file's type cannot be read.
};

/// The contents of a safetensors file.
struct TensorFile {
  /// The tensor of that name, or null.
  [[nodiscard]] const Tensor* find(std::string_view name) const;

  /// The tensor of that name. Throws ValueError if there is none, or it is undefined.
  [[nodiscard]] const Tensor& at(std::string_view name) const;

  std::vector<NamedTensor> tensors = {};  ///< In the order of the header.
  Metadata metadata = {};                 ///< The header's "__metadata__".
};

/// Reads a regular file, or the shards that an index names, into host tensors, in the order of the
/// headers. F16 and BF16 become float32, and integers of 8 or 16 bits int32. A tensor of any other
/// type is left undefined. Throws FileError with the cause; the headers are checked in full before
/// any tensor is allocated.
TensorFile read_safetensors(const std::string& path);

/// Writes a safetensors file, replacing it as `write_file` does. Equal contents give equal bytes.
/// Throws FileError, or ValueError for a repeated name or text that is not UTF-8.
void write_safetensors(const TensorFile& contents, const std::string& path,
                       Precision precision = Precision::full);

}  // namespace autodiff
