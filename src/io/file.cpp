#include "io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <system_error>
#include <utility>

#include "core/fail.hpp"

namespace autodiff {
namespace {

[[noreturn]] void fail_to(std::string_view action, const std::string& path, int code = errno) {
  fail<FileError>("{}: cannot {}: {}", path, action, std::generic_category().message(code));
}

void check_path(const std::string& path) {
  if (path.empty()) fail<FileError>("the path is empty");
  if (path.find('\0') != std::string::npos) fail<FileError>("the path holds a NUL character");
}

void check_regular(const struct stat& status, std::string_view action, const std::string& path) {
  if (S_ISREG(status.st_mode)) return;
  fail<FileError>("{}: cannot {}: it is {}, not a regular file", path, action,
                  S_ISDIR(status.st_mode) ? "a folder" : "a device, pipe or socket");
}

/// With its final slash.
std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

/// Where a chain of symbolic links ends, whether or not a file is there.
std::string follow_links(const std::string& path) {
  constexpr int max_links = 40;
  std::string target = path;
  std::array<char, PATH_MAX> buffer{};
  for (int links = 0; links <= max_links; ++links) {
    const ssize_t size = readlink(target.c_str(), buffer.data(), buffer.size());
    if (size <= 0) return target;
    target = buffer[0] == '/' ? "" : folder_of(target);
    target.append(buffer.data(), size);
  }
  fail_to("write", path, ELOOP);
}

}  // namespace

bool Descriptor::reset(int number) {
  const int old = std::exchange(number_, number);
  return old < 0 || close(old) == 0;
}

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  check_path(path_);
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  descriptor_.reset(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (descriptor_.get() < 0 || fstat(descriptor_.get(), &status) != 0) fail_to("read", path_);
  check_regular(status, "read", path_);
  size_ = status.st_size;
}

void InputFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pread(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to("read", path_);
    if (count == 0) fail<FileError>("{}: the file shrank while it was read", path_);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  check_path(path_);
  struct stat old {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) fail_to("write", path_);
  if (exists) check_regular(old, "write", path_);
  // A rename would replace even a file that its owner has made read-only.
  if (exists && faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0) fail_to("write", path_);
  target_ = follow_links(path_);

  const mode_t mode = exists ? old.st_mode & 0777 : 0666;
  for (int attempt = 0; descriptor_.get() < 0; ++attempt) {
    temporary_ = fmt::format("{}.autodiff-{}-{}.tmp", folder_of(target_), getpid(), attempt);
    descriptor_.reset(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (descriptor_.get() < 0 && errno != EEXIST) fail_to("write", path_);
  }
  // Gives back what the umask took. File systems without permissions refuse, which does no harm.
  if (exists) fchmod(descriptor_.get(), mode);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_.get(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to("write", path_);
    bytes = bytes.subspan(count);
  }
}

void AtomicFile::commit() {
  if (fsync(descriptor_.get()) != 0 || !descriptor_.reset()) fail_to("write", path_);
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to("write", path_);
  temporary_.clear();
  // The new name survives a power cut only once the folder is synced, where that can be done.
  const Descriptor folder(open(folder_of(target_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.get() >= 0 && fsync(folder.get()) != 0 && errno != EINVAL) {
    fail_to("sync its folder", path_);
  }
}

}  // namespace autodiff
