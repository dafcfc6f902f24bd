#include <algorithm>
#include <numeric>
#include <set>

#include "autodiff/io/safetensors.hpp"
#include "io/file.hpp"
#include "io/header.hpp"
#include "io/writer.hpp"
#include "ops/check.hpp"

namespace autodiff {

void write_stored(const std::vector<StoredTensor>& tensors, const Metadata& metadata,
                  const std::string& path) {
  const Check check("write_safetensors");
  Header header{.metadata = metadata};
  std::set<std::string_view> names{metadata_key};
  for (const auto& [name, type, shape, memory] : tensors) {
    if (!names.insert(name).second)
      check.fail<ValueError>("the name {} is taken", quoted_name(name));
    header.entries.push_back(
        {.name = name, .type = std::string(type.name), .sizes = {shape.begin(), shape.end()}});
  }

  // Wide types come first, so that every tensor is aligned for readers that map the file.
  std::vector<std::size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return tensors[a].type.size > tensors[b].type.size;
  });
  std::uint64_t offset = 0;
  for (const std::size_t i : order) {
    header.entries[i].begin = offset;
    header.entries[i].end = offset += tensors[i].bytes().size();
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
  for (const std::size_t i : order) file.write(tensors[i].bytes());
  file.commit();
}

void write_safetensors(const TensorFile& contents, const std::string& path, Precision precision) {
  write_stored(stored_tensors(contents.tensors, precision), contents.metadata, path);
}

}  // namespace autodiff
