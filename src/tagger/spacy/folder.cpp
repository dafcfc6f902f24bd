#include "tagger/spacy/folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace tagger::spacy {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<ByteSource> open_on_disk(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found) return nullptr;
  if (error) throw FileError("cannot open: " + error.message());
  if (!fs::is_regular_file(status)) throw FileError("is not a regular file");
  check_size(fs::file_size(path, error), Folder::max_file_bytes);
  return open_bytes(path);
}

bool holds_pipeline(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path / "config.cfg", ignored);
}

fs::path pipeline_within(const fs::path& path) {
  std::vector<std::string> found;
  try {
    if (fs::is_regular_file(path)) {
      throw FileError("is a file, not a pipeline's folder; a wheel or an archive must be unpacked");
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      if (holds_pipeline(entry.path())) found.push_back(entry.path().filename());
    }
  } catch (const fs::filesystem_error& error) {
    throw FileError("cannot open: " + error.code().message());
  }
  if (found.size() == 1) return path / found[0];
  if (found.empty()) {
    throw FileError("is not a spaCy pipeline: neither it nor a folder in it has a config.cfg");
  }
  std::ranges::sort(found);
  fail<FileError>("holds several pipelines; name one of {}", fmt::join(found, ", "));
}

}  // namespace

Folder Folder::find(const fs::path& path) {
  const fs::path found = holds_pipeline(path)
                             ? path
                             : in_context(path.native(), [&] { return pipeline_within(path); });
  return {found, [found](const std::string& name) { return open_on_disk(found / name); }};
}

Folder::Folder(fs::path path, Opener open) : path_(std::move(path)), open_(std::move(open)) {}

bool Folder::has(const std::string& name) const {
  return in_context(path_of(name), [&] { return open_(name) != nullptr; });
}

std::unique_ptr<ByteSource> Folder::open(const std::string& name) const {
  std::unique_ptr<ByteSource> source = open_(name);
  if (!source) throw FileError("is missing from the pipeline");
  return source;
}

LineReader Folder::lines(const std::string& name) const {
  return {in_context(path_of(name), [&] { return open(name); }), path_of(name)};
}

std::string Folder::bytes(const std::string& name) const {
  return in_context(path_of(name), [&] { return open(name)->read_all(max_file_bytes); });
}

}  // namespace tagger::spacy
