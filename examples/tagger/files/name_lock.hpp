#pragma once

#include <string>

namespace tagger {

/// Reserves a file's name among the processes of this machine, whether or not the file exists and
/// however often it is replaced. It makes no file, and ends with the process.
class NameLock {
 public:
  /// Follows symbolic links. Throws FileError if the name is reserved already.
  explicit NameLock(const std::string& path);
  NameLock(const NameLock&) = delete;
  NameLock& operator=(const NameLock&) = delete;
  ~NameLock();

 private:
  int folder_;  // the descriptor that holds the lock
};

}  // namespace tagger
