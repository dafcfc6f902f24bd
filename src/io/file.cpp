#include "io/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <system_error>
#include <utility>

#include "autodiff/io/write_file.hpp"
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

/// ".NAME.N.tmp", with a name short enough to leave room for the rest.
std::string temporary_path(const std::string& target, int number) {
  std::string_view name = std::string_view(target).substr(target.rfind('/') + 1);
  std::size_t size = std::min<std::size_t>(name.size(), 100);
  while (size > 0 && size < name.size() && (name[size] & 0xC0) == 0x80) --size;  // whole characters
  return fmt::format("{}.{}.{}.tmp", folder_of(target), name.substr(0, size), number);
}

bool is_named(const Descriptor& file, const std::string& path) {
  struct stat opened {
  }, named{};
  return fstat(file.get(), &opened) == 0 && lstat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/// A writer holds a lock on its temporary file, so one that can be locked has been abandoned.
void remove_if_abandoned(const std::string& temporary) {
  const Descriptor file(open(temporary.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (file.get() >= 0 && flock(file.get(), LOCK_EX | LOCK_NB) == 0 && is_named(file, temporary)) {
    unlink(temporary.c_str());
  }
}

/// False if another writer took the new file for abandoned first. Without locks, none can.
bool claim(const Descriptor& file, const std::string& temporary) {
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK;
  return is_named(file, temporary);
}

}  // namespace

bool is_absent(const std::string& path) {
  check_path(path);
  return access(path.c_str(), F_OK) != 0 && errno == ENOENT;
}

void Descriptor::reset(int number) {
  if (const int old = std::exchange(number_, number); old >= 0) close(old);
}

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  check_path(path_);
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  descriptor_.reset(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (descriptor_.get() < 0 || fstat(descriptor_.get(), &status) != 0) fail_to("read", path_);
  check_regular(status, "read", path_);
  size_ = status.st_size;
  modified_ = status.st_mtim;
}

void InputFile::check_unchanged() const {
  struct stat status {};
  if (fstat(descriptor_.get(), &status) != 0) fail_to("read", path_);
  if (status.st_mtim.tv_sec != modified_.tv_sec || status.st_mtim.tv_nsec != modified_.tv_nsec) {
    fail<FileError>("{}: the file changed while it was read", path_);
  }
}

std::string InputFile::read_text(std::uint64_t offset, std::uint64_t size) const {
  std::string text(size, '\0');
  read(offset, std::as_writable_bytes(std::span(text)));
  return text;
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
  constexpr int max_attempts = 10'000;
  for (int attempt = 0;; ++attempt) {
    if (attempt == max_attempts) fail_to("write", path_, EBUSY);
    temporary_ = temporary_path(target_, attempt);
    remove_if_abandoned(temporary_);
    descriptor_.reset(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (descriptor_.get() < 0 && errno != EEXIST) fail_to("write", path_);
    if (descriptor_.get() >= 0 && claim(descriptor_, temporary_)) break;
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
  // The file stays open, and so locked, until it has its name. Syncing has reported any late error.
  if (fsync(descriptor_.get()) != 0) fail_to("write", path_);
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to("write", path_);
  temporary_.clear();
  descriptor_.reset();
  // The new name survives a power cut only once the folder is synced, where that can be done.
  const Descriptor folder(open(folder_of(target_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.get() >= 0 && fsync(folder.get()) != 0 && errno != EINVAL) {
    fail_to("sync its folder", path_);
  }
}

void write_file(std::string_view contents, const std::string& path) {
  AtomicFile file(path);
  file.write(std::as_bytes(std::span(contents)));
  file.commit();
}

void check_writable(const std::string& path) { const AtomicFile abandoned(path); }

}  // namespace autodiff
