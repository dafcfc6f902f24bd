#include <algorithm>
#include <tuple>

#include "core/context.hpp"
#include "core/fail.hpp"
#include "io/reader.hpp"
#include "io/stored_type.hpp"
#include "io/tensor_source.hpp"

namespace autodiff {
namespace {

constexpr std::size_t prefix_size = sizeof(std::uint64_t);

/// What a file that is not ours seems to be, from its first bytes.
std::string_view guess_format(std::string_view start) {
  if (start.starts_with("PK\3\4")) return "it is a zip archive, such as torch.save writes";
  if (start.starts_with("\x93NUMPY")) return "it is a NumPy array";
  if (start.starts_with("\x1f\x8b")) return "it is compressed with gzip";
  if (start.starts_with("version h")) return "it looks like a Git LFS pointer";
  if (start[0] == '\x80' && start[1] >= 2 && start[1] <= 5) return "it looks like a Python pickle";
  return "no JSON header follows the first 8 bytes";
}

/// Throws FileError without the path, as do the checks below.
std::uint64_t header_size(std::string_view start, std::uint64_t file_size) {
  if (start.size() <= prefix_size) {
    fail<FileError>("truncated or not a safetensors file: it has only {} bytes", file_size);
  }
  if (start[prefix_size] != '{') fail<FileError>("not a safetensors file: {}", guess_format(start));
  std::uint64_t size = 0;
  std::copy_n(start.data(), prefix_size, reinterpret_cast<char*>(&size));
  if (size > max_header_size) {
    fail<FileError>("the header claims {} bytes, above the limit of {}", size, max_header_size);
  }
  if (size > file_size - prefix_size) {
    fail<FileError>("truncated: the header needs {} bytes, but {} follow", size,
                    file_size - prefix_size);
  }
  return size;
}

void check_entry(const HeaderEntry& entry) {
  const Shape shape =
      with_context("tensor " + quoted_name(entry.name), [&] { return stored_shape(entry.sizes); });
  if (entry.end < entry.begin) {
    fail<FileError>("tensor {} has reversed offsets, {} and {}", quoted_name(entry.name),
                    entry.begin, entry.end);
  }
  const StoredType* type = find_stored_type(entry.type);
  if (type == nullptr) return;
  const std::uint64_t needed = shape.size() * type->size;
  if (needed != entry.end - entry.begin) {
    fail<FileError>("tensor {} is {} {}, which needs {} bytes, but has {}", quoted_name(entry.name),
                    entry.type, shape, needed, entry.end - entry.begin);
  }
}

/// The tensors must cover the data exactly, so that they cannot claim more memory than it has.
void check_layout(const std::vector<HeaderEntry>& entries, std::uint64_t data_size) {
  std::vector<const HeaderEntry*> sorted;
  for (const HeaderEntry& entry : entries) {
    check_entry(entry);
    sorted.push_back(&entry);
  }
  std::sort(sorted.begin(), sorted.end(), [](const HeaderEntry* a, const HeaderEntry* b) {
    return std::tie(a->begin, a->end, a) < std::tie(b->begin, b->end, b);
  });
  std::uint64_t covered = 0;
  for (const HeaderEntry* entry : sorted) {
    if (entry->begin != covered) {
      fail<FileError>("tensor {} {}", quoted_name(entry->name),
                      entry->begin < covered ? "overlaps another" : "comes after a gap");
    }
    covered = entry->end;
  }
  if (covered > data_size) {
    fail<FileError>("truncated: the tensors need {} bytes, but {} follow the header", covered,
                    data_size);
  }
  if (covered < data_size) fail<FileError>("{} bytes follow the last tensor", data_size - covered);
}

}  // namespace

detail::SafetensorsReader::SafetensorsReader(const std::string& path) : file_(path) {
  with_context(path, [&] {
    const std::string start = file_.read_text(0, std::min<std::uint64_t>(file_.size(), 16));
    const std::uint64_t size = header_size(start, file_.size());
    header_ = parse_header(file_.read_text(prefix_size, size));
    data_offset_ = prefix_size + size;
    check_layout(header_.entries, file_.size() - data_offset_);
  });
  for (const HeaderEntry& entry : header_.entries) by_name_[entry.name] = &entry;
}

Tensor detail::SafetensorsReader::read(const HeaderEntry& entry) const {
  Tensor tensor = with_context(path(), [&] {
    const StoredType* type = find_stored_type(entry.type);
    if (type == nullptr) {
      fail<FileError>("tensor {} has the unsupported type {}", quoted_name(entry.name),
                      quoted_name(entry.type));
    }
    return read_elements(file_, data_offset_ + entry.begin, *type, Shape(entry.sizes));
  });
  file_.check_unchanged();
  return tensor;
}

void detail::SafetensorsReader::scan(const HeaderEntry& entry,
                                     FunctionRef<void(std::span<const std::byte>)> take) const {
  constexpr std::uint64_t piece_size = 1 << 16;
  std::vector<std::byte> buffer(std::min(piece_size, entry.end - entry.begin));
  for (std::uint64_t at = entry.begin; at < entry.end; at += piece_size) {
    const auto piece = std::span(buffer).first(std::min(piece_size, entry.end - at));
    file_.read(data_offset_ + at, piece);
    take(piece);
  }
}

TensorFile read_safetensors(const std::string& path) {
  const detail::TensorSource source(path);
  TensorFile contents;
  for (const auto& shard : source.shards())
    contents.metadata.merge(Metadata(shard.header().metadata));
  for (const auto& [shard, entry] : source.entries()) {
    const bool readable = find_stored_type(entry->type) != nullptr;
    contents.tensors.push_back({entry->name, readable ? shard->read(*entry) : Tensor()});
  }
  return contents;
}

const Tensor* TensorFile::find(std::string_view name) const {
  for (const NamedTensor& entry : tensors) {
    if (entry.name == name) return &entry.tensor;
  }
  return nullptr;
}

const Tensor& TensorFile::at(std::string_view name) const {
  const Tensor* tensor = find(name);
  if (tensor == nullptr) fail<ValueError>("the file has no tensor {}", quoted_name(name));
  if (!tensor->defined()) {
    fail<ValueError>("tensor {} has an unsupported type, and was not read", quoted_name(name));
  }
  return *tensor;
}

}  // namespace autodiff
