#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tagger/files/path_lock.hpp"

namespace tagger {

/// A kind of file that the tagger writes. It overwrites only a file of the same kind.
struct FileKind {
  std::string_view name;  ///< As in "it is not a tagger's model".

  /// Tests whether an existing file is of this kind. It may throw FileError for one that it cannot
  /// read.
  bool (*matches)(const std::string& path);
};

/// A path that a command is going to write, and that no other may write for as long as this lives.
class OutputFile {
 public:
  /// Throws FileError if the path cannot be written, is another command's output, or holds a
  /// file that is neither empty nor of that kind. Changes nothing.
  OutputFile(std::string path, const FileKind& kind);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Has `write` replace the file. Throws FileError instead if someone else has written it
  /// meanwhile, such as a run on another machine, which does not see the lock.
  void replace(const std::function<void()>& write);

 private:
  std::string path_;
  PathLock lock_;
  std::string last_seen_;
};

}  // namespace tagger
