// NumPy's format. xtensor parses and writes the header. It trusts what it is given and allocates
// what a header claims, so lengths and sizes are checked here, and the elements are read here.

#include "autodiff/io/npy.hpp"

#include <regex>

#if __has_include(<xtensor/io/xnpy.hpp>)
#include <xtensor/io/xnpy.hpp>
#else
#include <xtensor/xnpy.hpp>
#endif

#include "autodiff/ops/rearrange.hpp"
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
  bool fortran_order = false;
  std::vector<Index> sizes;
};

/// "f4", without the byte order.
std::string numpy_code(const StoredType& type) {
  return fmt::format("{}{}", static_cast<char>(type.name[0] - 'A' + 'a'), type.size);
}

const StoredType& type_of(const std::string& description) {
  for (const StoredType& type : stored_types) {
    if (type.name == "BF16" || description.substr(1) != numpy_code(type)) continue;
    if (description[0] == '>' && type.size > 1) fail<FileError>("the array is big-endian");
    if (std::string_view("<|>").find(description[0]) != std::string_view::npos) return type;
  }
  fail<FileError>("the array has the unsupported type {}", quoted_name(description));
}

ArrayHeader parse_array_header(std::string text) {
  std::erase(text, ' ');
  // xtensor would misread anything else, such as a size that is not a number.
  static const std::regex form(R"(\{'descr':'([^']{1,20})','fortran_order':(True|False),)"
                               R"('shape':\((\d{1,18}L?,){0,7}(\d{1,18}L?,?)?\),?\}\n)");
  std::smatch parts;
  if (!std::regex_match(text, parts, form)) {
    fail<FileError>("the header does not describe a plain array of at most 8 axes");
  }
  ArrayHeader header{.type = &type_of(parts[1])};
  std::string description;
  std::vector<std::size_t> sizes;
  xt::detail::parse_header(text, description, &header.fortran_order, sizes);
  header.sizes.assign(sizes.begin(), sizes.end());
  return header;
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
  const Tensor stored = read_elements(file, offset, *header.type, shape);
  return header.fortran_order ? RearrangeOps::transpose(stored) : stored;
}

}  // namespace

Tensor read_npy(const std::string& path) {
  const InputFile file(path);
  return with_context(path, [&] { return read_array(file); });
}

void write_npy(const Tensor& tensor, const std::string& path) {
  Check("write_npy").defined("the tensor", tensor);
  const StoredType& type = stored_type(tensor.dtype());
  // As text, because xtensor would print numbers in the global locale.
  std::vector<std::string> sizes;
  for (const Index size : tensor.shape()) sizes.push_back(std::to_string(size));
  std::ostringstream header;
  xt::detail::write_header(header, (type.size == 1 ? "|" : "<") + numpy_code(type), false, sizes);
  const Tensor on_host = tensor.to(Device::cpu());
  AtomicFile file(path);
  file.write(std::as_bytes(std::span(header.view())));
  file.write(on_host.bytes());
  file.commit();
}

}  // namespace autodiff
