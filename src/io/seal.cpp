#include "io/seal.hpp"

#include <zlib.h>

#include <algorithm>
#include <charconv>

#include "core/fail.hpp"
#include "io/header.hpp"
#include "io/stored_type.hpp"

namespace autodiff {
namespace {

constexpr int format_version = 1;
constexpr std::string_view reserved_prefix = "autodiff.";
constexpr const char* version_key = "autodiff.format";
constexpr const char* checksum_key = "autodiff.crc32";

bool is_reserved(const Metadata::value_type& entry) {
  return entry.first.starts_with(reserved_prefix);
}

class Crc32 {
 public:
  void number(std::uint64_t value) { add(std::as_bytes(std::span(&value, 1))); }
  void text(std::string_view value) { block(std::as_bytes(std::span(value))); }
  void block(std::span<const std::byte> bytes) {
    number(bytes.size());
    add(bytes);
  }

  [[nodiscard]] std::string hex() const { return fmt::format("{:08x}", sum_); }

 private:
  void add(std::span<const std::byte> bytes) {
    if (bytes.empty()) return;  // zlib takes a null pointer as a request to start again
    sum_ = crc32_z(sum_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }

  uLong sum_ = 0;
};

/// Covers the contents and not their layout, so another tool may rewrite the file in its own order.
std::string checksum(const TensorFile& contents) {
  Crc32 crc;
  crc.number(contents.metadata.size());
  for (const auto& [key, value] : contents.metadata) {
    crc.text(key);
    crc.text(value);
  }
  std::map<std::string_view, const Tensor*> by_name;
  for (const auto& [name, tensor] : contents.tensors) by_name[name] = &tensor;
  crc.number(by_name.size());
  for (const auto& [name, tensor] : by_name) {
    crc.text(name);
    crc.text(stored_name(tensor->dtype()));
    crc.number(tensor->rank());
    for (const Index size : tensor->shape()) crc.number(size);
    crc.block(tensor->bytes());
  }
  return crc.hex();
}

void check_version(const std::string& text, const std::string& path) {
  int version = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, version).ptr != end || version < 1) {
    fail<FileError>("{}: the file is damaged: its format version is {}", path, quoted_name(text));
  }
  if (version > format_version) {
    fail<FileError>(
        "{}: the file has format version {} and needs a newer autodiff; this one reads {}", path,
        version, format_version);
  }
}

}  // namespace

void seal(TensorFile& contents) {
  for (const auto& entry : contents.metadata) {
    if (!is_reserved(entry)) continue;
    fail<ValueError>("the metadata key {} is reserved", quoted_name(entry.first));
  }
  contents.metadata[version_key] = std::to_string(format_version);
  contents.metadata.emplace(checksum_key, checksum(contents));
}

void unseal(TensorFile& contents, const std::string& path) {
  Metadata& metadata = contents.metadata;
  if (std::none_of(metadata.begin(), metadata.end(), is_reserved)) return;
  check_version(metadata[version_key], path);
  const auto stored = metadata.extract(checksum_key);
  if (stored.empty()) fail<FileError>("{}: the file is damaged: it has no checksum", path);
  if (stored.mapped() != checksum(contents)) {
    fail<FileError>("{}: the file is damaged: its checksum does not match its contents", path);
  }
  std::erase_if(metadata, is_reserved);
}

}  // namespace autodiff
