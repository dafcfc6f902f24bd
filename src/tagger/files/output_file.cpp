#include "tagger/files/output_file.hpp"

#include <filesystem>
#include <fstream>

#include "autodiff/io/write_file.hpp"
#include "tagger/common.hpp"

namespace tagger {
namespace {

/// A file's size and first bytes, which in a model or checkpoint hold the checksum of the rest.
/// Empty if there is nothing to lose. Network file systems may change times and inodes on their
/// own.
std::string identity_of(const std::string& path) {
  std::error_code missing;
  const auto size = std::filesystem::file_size(path, missing);
  if (missing || size == 0) return {};
  std::string start(4096, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return std::to_string(size) + start;
}

void check_kind(const std::string& path, const FileKind& kind) {
  std::string cause;
  try {
    if (kind.matches(path)) return;
  } catch (const FileError& error) {
    cause = fmt::format(" ({})", error.what());
  }
  fail<FileError>(
      "{}: will not overwrite a file that is not {}; remove it, or choose another name{}", path,
      kind.name, cause);
}

std::string writable(std::string path) {
  ad::check_writable(path);
  return path;
}

}  // namespace

OutputFile::OutputFile(std::string path, const FileKind& kind)
    : path_(writable(std::move(path))), lock_(path_), last_seen_(identity_of(path_)) {
  if (!last_seen_.empty()) check_kind(path_, kind);
}

void OutputFile::replace(const std::function<void()>& write) {
  if (const std::string seen = identity_of(path_); !seen.empty() && seen != last_seen_) {
    fail<FileError>("{}: will not overwrite what another program has written there meanwhile",
                    path_);
  }
  write();
  last_seen_ = identity_of(path_);
}

}  // namespace tagger
