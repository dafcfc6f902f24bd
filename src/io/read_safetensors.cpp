#include <algorithm>
#include <array>
#include <bit>
#include <tuple>

#include "autodiff/core/create.hpp"
#include "autodiff/io/safetensors.hpp"
#include "core/access.hpp"
#include "core/fail.hpp"
#include "io/file.hpp"
#include "io/header.hpp"
#include "io/stored_type.hpp"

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

const StoredType& type_of(const HeaderEntry& entry) {
  for (const StoredType& type : stored_types) {
    if (type.name == entry.type) return type;
  }
  fail<FileError>("tensor {} has the unsupported type {}", quoted_name(entry.name),
                  quoted_name(entry.type));
}

void check_entry(const HeaderEntry& entry) {
  Shape shape;
  try {
    shape = Shape(entry.sizes);
  } catch (const ShapeError& error) {
    fail<FileError>("tensor {}: {}", quoted_name(entry.name), error.what());
  }
  if (entry.end < entry.begin) {
    fail<FileError>("tensor {} has reversed offsets, {} and {}", quoted_name(entry.name),
                    entry.begin, entry.end);
  }
  const std::uint64_t needed = shape.size() * type_of(entry).size;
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

float from_bfloat16(std::uint32_t bits) { return std::bit_cast<float>(bits << 16); }

float from_float16(std::uint32_t bits) {
  const std::uint32_t exponent = (bits >> 10) & 31;
  const std::uint32_t fraction = bits & 1023;
  const std::uint32_t wide_exponent = exponent == 31 ? 255 : exponent + (127 - 15);
  const float magnitude = exponent == 0
                              ? static_cast<float>(fraction) * 0x1p-24F
                              : std::bit_cast<float>(wide_exponent << 23 | fraction << 13);
  return (bits >> 15) != 0 ? -magnitude : magnitude;
}

Tensor read_tensor(const InputFile& file, std::uint64_t data_offset, const HeaderEntry& entry) {
  const StoredType& type = type_of(entry);
  Tensor tensor = empty(Shape(entry.sizes), type.dtype);
  const std::uint64_t offset = data_offset + entry.begin;
  if (type.size != size_of(type.dtype)) {
    std::vector<std::uint16_t> halves(tensor.size());
    file.read(offset, std::as_writable_bytes(std::span(halves)));
    std::transform(halves.begin(), halves.end(), output<float>(tensor),
                   type.name == "F16" ? from_float16 : from_bfloat16);
    return tensor;
  }
  const std::span bytes(output<std::byte>(tensor), byte_size(tensor));
  file.read(offset, bytes);
  const auto is_invalid = [](std::byte byte) { return byte > std::byte{1}; };
  if (type.dtype == DType::boolean && std::any_of(bytes.begin(), bytes.end(), is_invalid)) {
    fail<FileError>("tensor {} is BOOL, but holds a value above 1", quoted_name(entry.name));
  }
  return tensor;
}

std::string read_text(const InputFile& file, std::uint64_t offset, std::uint64_t size) {
  std::string text(size, '\0');
  file.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

TensorFile read_contents(const InputFile& file) {
  const std::string start = read_text(file, 0, std::min<std::uint64_t>(file.size(), 16));
  const std::uint64_t size = header_size(start, file.size());
  Header header = parse_header(read_text(file, prefix_size, size));
  check_layout(header.entries, file.size() - prefix_size - size);
  TensorFile contents{.metadata = std::move(header.metadata)};
  for (const HeaderEntry& entry : header.entries) {
    contents.tensors.push_back({entry.name, read_tensor(file, prefix_size + size, entry)});
  }
  return contents;
}

}  // namespace

TensorFile read_safetensors(const std::string& path) {
  const InputFile file(path);
  try {
    return read_contents(file);
  } catch (FileError& error) {
    error.add_context(path);
    throw;
  }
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
  return *tensor;
}

}  // namespace autodiff
