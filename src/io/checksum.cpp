#include "io/checksum.hpp"

#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "io/header.hpp"
#include "io/names.hpp"

namespace autodiff {
namespace {

constexpr int format_version = 2;
constexpr std::string_view reserved_prefix = "autodiff.";
constexpr const char* version_key = "autodiff.format";
constexpr const char* checksum_key = "autodiff.crc32";

bool is_reserved(const Metadata::value_type& entry) {
  return entry.first.starts_with(reserved_prefix);
}

/// Covers the contents and not their layout, so another tool may rewrite the file in its own order.
/// The tensors are added by name, each as its description and then its elements.
class Checksum {
 public:
  Checksum(const Metadata& metadata, std::size_t tensor_count) {
    number(metadata.size());
    for (const auto& [key, value] : metadata) {
      text(key);
      text(value);
    }
    number(tensor_count);
  }

  void describe(std::string_view name, std::string_view type, std::span<const Index> sizes,
                std::uint64_t byte_count) {
    text(name);
    text(type);
    number(sizes.size());
    for (const Index size : sizes) number(size);
    number(byte_count);
  }

  void add(std::span<const std::byte> bytes) {
    constexpr Index piece = 1 << 18;
    if (std::ssize(bytes) <= piece) return extend(sum_, bytes);
    std::vector<uLong> sums(ceil_div(std::ssize(bytes), piece));
    parallel_for(std::ssize(bytes), piece, [&](Index begin, Index end) {
      extend(sums[begin / piece], bytes.subspan(begin, end - begin));
    });
    for (Index i = 0; i < std::ssize(sums); ++i) {
      sum_ = crc32_combine(sum_, sums[i], std::min(piece, std::ssize(bytes) - i * piece));
    }
  }

  [[nodiscard]] std::string hex() const { return fmt::format("{:08x}", sum_); }

 private:
  static void extend(uLong& sum, std::span<const std::byte> bytes) {
    if (bytes.empty()) return;  // zlib takes a null pointer as a request to start again
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }

  void number(std::uint64_t value) { add(std::as_bytes(std::span(&value, 1))); }
  void text(std::string_view value) {
    number(value.size());
    add(std::as_bytes(std::span(value)));
  }

  uLong sum_ = 0;
};

std::string checksum(const Metadata& metadata, const std::vector<StoredTensor>& tensors) {
  std::map<std::string_view, const StoredTensor*> by_name;
  for (const StoredTensor& tensor : tensors) by_name[tensor.name] = &tensor;
  Checksum sum(metadata, by_name.size());
  for (const auto& [name, tensor] : by_name) {
    sum.describe(name, tensor->type.name, {tensor->shape.begin(), tensor->shape.end()},
                 tensor->bytes().size());
    sum.add(tensor->bytes());
  }
  return sum.hex();
}

std::string checksum(const Metadata& metadata, const detail::SafetensorsReader& reader) {
  Checksum sum(metadata, reader.by_name().size());
  for (const auto& [name, entry] : reader.by_name()) {
    sum.describe(name, entry->type, entry->sizes, entry->end - entry->begin);
    reader.scan(*entry, [&](std::span<const std::byte> piece) { sum.add(piece); });
  }
  return sum.hex();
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

void write_with_checksum(const std::vector<StoredTensor>& tensors, Metadata metadata,
                         const std::string& path) {
  for (const auto& entry : metadata) {
    if (!is_reserved(entry)) continue;
    fail<ValueError>("the metadata key {} is reserved", quoted_name(entry.first));
  }
  // A file has the oldest version that can hold it.
  const auto holds_scales = [](const StoredTensor& tensor) {
    return tensor.name.starts_with(scales_prefix);
  };
  metadata[version_key] = std::ranges::any_of(tensors, holds_scales) ? "2" : "1";
  metadata.emplace(checksum_key, checksum(metadata, tensors));
  write_stored(tensors, metadata, path);
}

bool has_checksum(const detail::SafetensorsReader& reader) {
  return std::ranges::any_of(reader.header().metadata, is_reserved);
}

Metadata verify_checksum(const detail::SafetensorsReader& reader) {
  const std::string& path = reader.path();
  Metadata metadata = reader.header().metadata;
  if (!has_checksum(reader)) return metadata;
  check_version(metadata[version_key], path);
  const auto stored = metadata.extract(checksum_key);
  if (stored.empty()) fail<FileError>("{}: the file is damaged: it has no checksum", path);
  if (stored.mapped() != checksum(metadata, reader)) {
    fail<FileError>("{}: the file is damaged: its checksum does not match its contents", path);
  }
  std::erase_if(metadata, is_reserved);
  return metadata;
}

}  // namespace autodiff
