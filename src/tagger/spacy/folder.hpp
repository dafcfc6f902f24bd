#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "tagger/common.hpp"
#include "text/line_reader.hpp"

namespace tagger::spacy {

/// The files of a pipeline, by names such as "tagger/model". Errors are FileErrors with the path.
class Folder {
 public:
  static constexpr std::size_t max_file_bytes = std::size_t{1} << 30;

  /// Opens a file by its name in the folder. Null if there is none.
  using Opener = std::function<std::unique_ptr<ByteSource>(const std::string& name)>;

  /// On disk: the folder that holds config.cfg, or the installed package just above it.
  static Folder find(const std::filesystem::path& path);

  /// Anywhere; messages say that it is at `path`.
  Folder(std::filesystem::path path, Opener open);

  [[nodiscard]] std::string path_of(const std::string& name) const { return path_ / name; }
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] LineReader lines(const std::string& name) const;
  [[nodiscard]] std::string bytes(const std::string& name) const;

 private:
  [[nodiscard]] std::unique_ptr<ByteSource> open(const std::string& name) const;

  std::filesystem::path path_;
  Opener open_;
};

}  // namespace tagger::spacy
