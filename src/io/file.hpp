#pragma once

// Files of bytes. Every failure is a FileError that starts with the path.

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <span>
#include <string>

#include "autodiff/core/error.hpp"

namespace autodiff {

/// Whether nothing is there. If that cannot be told, false: opening the path then says why.
bool is_absent(const std::string& path);

/// Closes a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  [[nodiscard]] int get() const { return number_; }

  /// Closes it, and takes another.
  void reset(int number = -1);

 private:
  int number_;
};

/// A regular file, open for reading.
class InputFile {
 public:
  explicit InputFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;
  [[nodiscard]] std::string read_text(std::uint64_t offset, std::uint64_t size) const;

  /// Throws if the file has been written to since it was opened. Replacing it by name is harmless.
  void check_unchanged() const;

 private:
  std::string path_;
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
  std::timespec modified_{};
};

/// Writes to a temporary file beside the target, which `commit` renames and the destructor removes.
/// One that a killed process has left is removed by the next writer of that target.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void commit();

 private:
  std::string path_;
  std::string target_;  // the path, with symbolic links followed
  std::string temporary_;
  Descriptor descriptor_;
};

}  // namespace autodiff
