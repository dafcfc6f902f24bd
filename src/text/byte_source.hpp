#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace autodiff::text {

/// A stream of bytes. Its errors are FileErrors that give the cause; the caller knows the place.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Fills the start of `buffer` and returns the count, which is 0 only at the end. Blocks only
  /// while no byte is available. Throws only after returning every byte before the fault.
  virtual std::size_t read(std::span<char> buffer) = 0;

  /// The rest of it, under `check_size`.
  std::string read_all(std::size_t max_bytes);
};

/// Refuses what is over the limit, which is a whole number of MiB.
void check_size(std::size_t bytes, std::size_t max_bytes);

/// A file or a pipe; "-" is standard input.
std::unique_ptr<ByteSource> open_bytes(const std::string& path);

/// Decompresses gzip and decodes UTF-16, which are recognised by their first bytes. Other input
/// passes through, unless an `encoding` is named, such as "windows-1252".
std::unique_ptr<ByteSource> decode_text(std::unique_ptr<ByteSource> source, std::string encoding);

}  // namespace autodiff::text
