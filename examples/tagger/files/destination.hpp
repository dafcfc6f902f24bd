#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tagger/files/name_lock.hpp"

namespace tagger {

/// What the tagger writes to a path, and so the only kind of file that it replaces there.
struct FileKind {
  std::string_view name;  ///< As in "it is not a tagger's model".

  /// Of an existing file. It may throw FileError for one that it cannot read.
  bool (*matches)(const std::string& path);
};

/// A path that a command is going to write, and that no other may write for as long as this lives.
class Destination {
 public:
  /// Throws FileError if the path cannot be written, is another command's destination, or holds a
  /// file that is neither empty nor of that kind. Changes nothing.
  Destination(std::string path, const FileKind& kind);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Has `write` replace the file. Throws FileError instead if someone else has written it
  /// meanwhile, such as a run on another machine, which does not see the lock.
  void replace(const std::function<void()>& write);

 private:
  std::string path_;
  NameLock lock_;
  std::string last_seen_;
};

}  // namespace tagger
