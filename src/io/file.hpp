#pragma once

// Files of bytes. Every failure is a FileError that starts with the path.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace autodiff {

/// Closes a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  [[nodiscard]] int get() const { return number_; }

  /// Takes another descriptor; false if closing the old one reported an error.
  bool reset(int number = -1);

 private:
  int number_;
};

/// A regular file, open for reading.
class InputFile {
 public:
  explicit InputFile(std::string path);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  std::string path_;
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
};

/// Writes to a temporary file beside the target, which `commit` renames and the destructor removes.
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
