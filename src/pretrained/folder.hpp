#pragma once

#include <filesystem>
#include <string>

#include "pretrained/json.hpp"

namespace autodiff::pretrained {

/// A model's files, as `transformers` saves them. Errors are FileErrors with the path.
class Folder {
 public:
  static constexpr std::uintmax_t max_text_bytes = 64 << 20;

  /// A path, or else a name such as "google-bert/bert-base-cased" in the Hugging Face cache.
  explicit Folder(const std::string& path_or_name);

  [[nodiscard]] std::string path_of(const std::string& name) const { return path_ / name; }
  [[nodiscard]] bool has(const std::string& name) const;

  /// In UTF-8, whatever byte order mark it has.
  [[nodiscard]] std::string text(const std::string& name) const;

  /// An empty object if there is no such file.
  [[nodiscard]] Json object_or_empty(const std::string& name) const;

  /// The path of the weights, or of their shards' index.
  [[nodiscard]] std::string weights() const;

  /// The name of the file that has the tokenizer's pieces, for messages.
  [[nodiscard]] std::string vocabulary() const;

 private:
  std::filesystem::path path_;
};

}  // namespace autodiff::pretrained
