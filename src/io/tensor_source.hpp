#pragma once

#include <deque>
#include <optional>

#include "io/reader.hpp"

namespace autodiff {
class ModelFile;
}

namespace autodiff::detail {

/// The tensors behind a path: those of a safetensors file, or of the shards that an index names.
class TensorSource {
 public:
  struct Entry {
    const SafetensorsReader* shard;
    const HeaderEntry* header;
  };

  /// Throws FileError.
  explicit TensorSource(std::string path);

  static const TensorSource& of(const ModelFile& file);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::deque<SafetensorsReader>& shards() const { return shards_; }

  /// In the order of the headers.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  /// The type that `read` gives; nothing if the entry's is unknown.
  [[nodiscard]] std::optional<DType> dtype_of(const HeaderEntry& entry) const;

  /// Whether the entry is only a part of a quantized weight.
  [[nodiscard]] bool holds_scales(const HeaderEntry& entry) const;

  /// Throws FileError if there is no such tensor, or its type is unknown. A weight that has scales
  /// comes back quantized.
  [[nodiscard]] Tensor read(std::string_view name) const;

 private:
  void open_shards(const InputFile& index);

  /// Null unless the entry is the integers of a quantized weight.
  [[nodiscard]] const Entry* scales_of(const HeaderEntry& entry) const;

  std::string path_;
  std::deque<SafetensorsReader> shards_;
  std::vector<Entry> entries_;
  std::map<std::string_view, Entry> by_name_;
};

}  // namespace autodiff::detail
