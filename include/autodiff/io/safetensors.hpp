#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "autodiff/core/error.hpp"
#include "autodiff/core/tensor.hpp"
#include "autodiff/io/write_file.hpp"

namespace autodiff {

/// Keys and values are UTF-8.
using Metadata = std::map<std::string, std::string>;

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// The contents of a safetensors file.
struct TensorFile {
  /// Null if no tensor has that name.
  [[nodiscard]] const Tensor* find(std::string_view name) const;

  /// Throws ValueError if no tensor has that name, or it is undefined.
  [[nodiscard]] const Tensor& at(std::string_view name) const;

  std::vector<NamedTensor> tensors = {};
  Metadata metadata = {};
};

/// Reads a regular file, or the shards that an index names, into host tensors, in the order of the
/// headers. F16 and BF16 become float32, and integers of 8 or 16 bits int32. A tensor of any other
/// type is left undefined. Throws FileError with the cause; the headers are checked in full before
/// any tensor is allocated.
TensorFile read_safetensors(const std::string& path);

/// Writes the same bytes for the same contents. The file is replaced as `write_file` does it.
/// Throws FileError, or ValueError for a repeated name or text that is not UTF-8.
void write_safetensors(const TensorFile& contents, const std::string& path);

}  // namespace autodiff
