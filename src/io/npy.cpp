// NumPy's format. xtensor's reader takes one spelling only and allocates what a header claims, and
// its writer needs the element type at compile time.

#include "autodiff/io/npy.hpp"

#include <nlohmann/json.hpp>

#include "autodiff/ops/rearrange.hpp"
#include "core/context.hpp"
#include "core/join.hpp"
#include "io/file.hpp"
#include "io/header.hpp"
#include "io/stored_type.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t max_npy_header = 10'000;  // NumPy's own limit

struct ArrayHeader {
  const StoredType* type = nullptr;
  std::endian order = std::endian::little;
  bool fortran_order = false;
  std::vector<Index> sizes;
};

/// "f4", without the byte order.
std::string numpy_code(const StoredType& type) {
  return fmt::format("{}{}", static_cast<char>(type.name[0] - 'A' + 'a'), type.size);
}

const StoredType& type_of(std::string_view description) {
  const std::string_view code = description.substr(description.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const StoredType& type : stored_types) {
    if (type.name != "BF16" && code == numpy_code(type)) return type;
  }
  fail<FileError>("the array has the unsupported type {}", quoted_name(description));
}

/// The header is a Python literal, which a few changes of spelling turn into JSON.
std::string as_json(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  constexpr auto spellings =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"'", "\""},
                                                                    {"L,", ","},
                                                                    {"L)", ")"},
                                                                    {",)", ")"},
                                                                    {",}", "}"},
                                                                    {"(", "["},
                                                                    {")", "]"},
                                                                    {"True", "true"},
                                                                    {"False", "false"}});
  for (const auto& [python, json] : spellings) {
    for (std::size_t at = 0; (at = text.find(python, at)) != text.npos; at += json.size()) {
      text.replace(at, python.size(), json);
    }
  }
  return text;
}

ArrayHeader parse_array_header(std::string text) {
  nlohmann::json fields = nlohmann::json::parse(as_json(std::move(text)), nullptr, false);
  const auto is_size = [](const nlohmann::json& size) {
    return size.is_number_unsigned() && size.get<Index>() >= 0;
  };
  if (!fields.is_object() || !fields["descr"].is_string() ||
      !fields["fortran_order"].is_boolean() || !fields["shape"].is_array() ||
      fields["shape"].size() > Shape::max_rank ||
      !std::all_of(fields["shape"].begin(), fields["shape"].end(), is_size)) {
    fail<FileError>("the header does not describe a plain array of at most 8 axes");
  }
  const auto description = fields["descr"].get<std::string>();
  return {.type = &type_of(description),
          .order = description.starts_with('>') ? std::endian::big : std::endian::little,
          .fortran_order = fields["fortran_order"].get<bool>(),
          .sizes = fields["shape"].get<std::vector<Index>>()};
}

Tensor read_array(const InputFile& file) {
  const std::string start = file.read_text(0, std::min<std::uint64_t>(file.size(), 12));
  if (!start.starts_with(magic)) {
    fail<FileError>("not a .npy file{}",
                    start.starts_with("PK") ? ": unzip a .npz file first" : "");
  }
  if (start.size() < 12) fail<FileError>("truncated: it has only {} bytes", start.size());
  const int version = static_cast<unsigned char>(start[magic.size()]);
  if (version < 1 || version > 3) fail<FileError>("the .npy version {} is unknown", version);
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  std::uint64_t length = 0;
  start.copy(reinterpret_cast<char*>(&length), length_bytes, 8);
  if (length > max_npy_header) {
    fail<FileError>("the header claims {} bytes, above the limit of {}", length, max_npy_header);
  }
  const std::uint64_t offset = 8 + length_bytes + length;
  if (offset > file.size()) fail<FileError>("truncated: it ends inside the header");

  ArrayHeader header = parse_array_header(file.read_text(offset - length, length));
  if (header.fortran_order) std::reverse(header.sizes.begin(), header.sizes.end());
  const Shape shape = stored_shape(header.sizes);
  if (const std::uint64_t needed = shape.size() * header.type->size;
      needed != file.size() - offset) {
    fail<FileError>("{}the array needs {} bytes, but {} follow the header",
                    needed > file.size() - offset ? "truncated: " : "", needed,
                    file.size() - offset);
  }
  const Tensor stored = read_elements(file, offset, *header.type, shape, header.order);
  return header.fortran_order ? RearrangeOps::transpose(stored) : stored;
}

}  // namespace

Tensor read_npy(const std::string& path) {
  const InputFile file(path);
  return with_context(path, [&] { return read_array(file); });
}

void write_npy(const Tensor& tensor, const std::string& path) {
  Check("write_npy").defined("the tensor", tensor);
  const StoredType type = stored_type(tensor.dtype());
  const Shape& shape = tensor.shape();
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   type.size == 1 ? '|' : '<', numpy_code(type),
                                   join_text(shape, ", "), shape.rank() == 1 ? "," : "");
  // The elements start at a multiple of 64, after the magic, version 1.0, this length and a
  // newline.
  header.append(64 - (magic.size() + 4 + header.size() + 1) % 64, ' ').push_back('\n');
  header.insert(0, std::string(magic) + '\1' + '\0' + static_cast<char>(header.size() % 256) +
                       static_cast<char>(header.size() / 256));
  const Tensor on_host = tensor.to(Device::cpu());
  AtomicFile file(path);
  file.write(std::as_bytes(std::span(header)));
  file.write(on_host.bytes());
  file.commit();
}

}  // namespace autodiff
