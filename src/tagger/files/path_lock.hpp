#pragma once

#include <string>

namespace tagger {

/// Reserves a file's name among the processes of this machine, whether or not the file exists and
/// however often it is replaced. It makes no file, and ends with the process.
class PathLock {
 public:
  /// Follows symbolic links. Throws FileError if the name is reserved already.
  explicit PathLock(const std::string& path);
  PathLock(const PathLock&) = delete;
  PathLock& operator=(const PathLock&) = delete;
  ~PathLock();

 private:
  int folder_;  // the descriptor that holds the lock
};

}  // namespace tagger
