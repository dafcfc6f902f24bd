#include "text/byte_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "text/errors.hpp"

namespace autodiff::text {
namespace {

// Uses read(2), as stdio and iostreams would wait on a pipe until the buffer is full.
class FileSource final : public ByteSource {
 public:
  explicit FileSource(const std::string& path)
      : descriptor_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY)) {
    if (descriptor_ < 0) fail_with_errno("cannot open");
  }
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() override { ::close(descriptor_); }

  [[nodiscard]] bool is_directory() const {
    struct stat status {};
    return ::fstat(descriptor_, &status) == 0 && S_ISDIR(status.st_mode);
  }

  std::size_t read(std::span<char> buffer) override {
    while (true) {
      const ssize_t count = ::read(descriptor_, buffer.data(), buffer.size());
      if (count >= 0) return static_cast<std::size_t>(count);
      if (errno != EINTR) fail_with_errno("cannot read");
    }
  }

 private:
  int descriptor_;
};

}  // namespace

void check_size(std::size_t bytes, std::size_t max_bytes) {
  if (bytes > max_bytes) fail<FileError>("is larger than the limit of {} MiB", max_bytes >> 20);
}

std::string ByteSource::read_all(std::size_t max_bytes) {
  std::string all, piece(std::size_t{1} << 16, '\0');
  while (const std::size_t count = read(piece)) {
    check_size(all.size() + count, max_bytes);
    all.append(piece, 0, count);
  }
  return all;
}

std::unique_ptr<ByteSource> open_bytes(const std::string& path) {
  auto file = std::make_unique<FileSource>(path);
  if (file->is_directory()) throw FileError("is a directory, not a file");
  return file;
}

}  // namespace autodiff::text
