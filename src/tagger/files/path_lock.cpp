// The lock is on one byte of the file's folder, at an offset that is a hash of the name. A folder
// can only be opened for reading, which allows only shared locks. So each process takes its lock,
// and then asks whether anyone else has one too.

#include "tagger/files/path_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <random>
#include <thread>

#include "autodiff/core/random.hpp"
#include "tagger/common.hpp"

namespace tagger {
namespace {

namespace fs = std::filesystem;

/// Unlike fs::canonical, this also follows a link to a file that is not there yet.
fs::path follow_links(fs::path path) {
  constexpr int max_links = 40;
  for (int links = 0; links < max_links && fs::is_symlink(path); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

/// Also true where the folder cannot be locked at all.
bool try_to_lock(int folder, off_t byte) {
  const auto ask = [&](int command, short type) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(folder, command, &lock) == 0 ? lock.l_type : short{F_UNLCK};
  };
  ask(F_OFD_SETLK, F_RDLCK);
  if (ask(F_OFD_GETLK, F_WRLCK) == F_UNLCK) return true;
  ask(F_OFD_SETLK, F_UNLCK);
  return false;
}

}  // namespace

PathLock::PathLock(const std::string& path) {
  const fs::path file = follow_links(fs::absolute(path));
  const auto byte = static_cast<off_t>(autodiff::Rng().fork(file.filename().string()).next() >> 2);
  folder_ = open(file.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // If two processes ask at the same moment, both back off and try again.
  for (int attempt = 0; attempt < 5; ++attempt) {
    if (try_to_lock(folder_, byte)) return;
    std::this_thread::sleep_for(std::chrono::microseconds(std::random_device()() % 10'000));
  }
  close(folder_);
  fail<FileError>(
      "{}: another run is writing this file; wait for it to end, or choose another name", path);
}

PathLock::~PathLock() {
  if (folder_ >= 0) close(folder_);
}

}  // namespace tagger
