#include <algorithm>
#include <numeric>
#include <set>

#include "autodiff/io/safetensors.hpp"
#include "core/access.hpp"
#include "io/file.hpp"
#include "io/header.hpp"
#include "io/stored_type.hpp"
#include "ops/check.hpp"

namespace autodiff {

void write_safetensors(const TensorFile& contents, const std::string& path) {
  const Check check("write_safetensors");
  const auto& tensors = contents.tensors;
  Header header{.metadata = contents.metadata};
  std::set<std::string_view> names{metadata_key};
  for (const auto& [name, tensor] : tensors) {
    if (!names.insert(name).second)
      check.fail<ValueError>("the name {} is taken", quoted_name(name));
    check.defined(name, tensor);
    header.entries.push_back({.name = name,
                              .type = std::string(stored_type(tensor.dtype()).name),
                              .sizes = {tensor.shape().begin(), tensor.shape().end()}});
  }

  // Wide types come first, so that every tensor is aligned for readers that map the file.
  std::vector<std::size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return size_of(tensors[a].tensor.dtype()) > size_of(tensors[b].tensor.dtype());
  });
  std::uint64_t offset = 0;
  for (const std::size_t i : order) {
    header.entries[i].begin = offset;
    header.entries[i].end = offset += byte_size(tensors[i].tensor);
  }

  const std::string text = format_header(header);
  const std::uint64_t size = text.size();
  if (size > max_header_size) {
    check.fail<ValueError>("the header needs {} bytes, above the limit of {}", size,
                           max_header_size);
  }
  AtomicFile file(path);
  file.write(std::as_bytes(std::span(&size, 1)));
  file.write(std::as_bytes(std::span(text)));
  for (const std::size_t i : order) {
    const Tensor on_host = tensors[i].tensor.to(Device::cpu());
    file.write(on_host.bytes());
  }
  file.commit();
}

}  // namespace autodiff
