#include "io/tensor_source.hpp"

#include <algorithm>
#include <filesystem>

#include "core/context.hpp"
#include "core/fail.hpp"
#include "core/int8_weights.hpp"
#include "io/names.hpp"
#include "io/stored_type.hpp"

namespace autodiff::detail {
namespace {

/// A safetensors file, whatever its name, starts with a size whose high bytes are zero.
bool starts_as_text(const InputFile& file) {
  return file.read_text(0, std::min<std::uint64_t>(file.size(), 8)).find('\0') == std::string::npos;
}

}  // namespace

TensorSource::TensorSource(std::string path) : path_(std::move(path)) {
  if (path_.ends_with(".json") && starts_as_text(InputFile(path_))) {
    with_context(path_, [&] { open_shards(InputFile(path_)); });
  } else {
    const SafetensorsReader& only = shards_.emplace_back(path_);
    for (const HeaderEntry& entry : only.header().entries) entries_.push_back({&only, &entry});
  }
  for (const Entry& entry : entries_) by_name_[entry.header->name] = entry;
}

void TensorSource::open_shards(const InputFile& index) {
  if (index.size() > max_header_size) {
    fail<FileError>("the index has {} bytes, above the limit of {}", index.size(), max_header_size);
  }
  const auto shard_of = parse_shard_index(index.read_text(0, index.size()));
  std::map<std::string_view, std::vector<std::string_view>> names_in;
  for (const auto& [name, shard] : shard_of) names_in[shard].push_back(name);

  for (const auto& [file, names] : names_in) {
    const std::filesystem::path relative(file);
    if (relative.is_absolute() || std::ranges::count(relative, "..") > 0) {
      fail<FileError>("the shard {} is outside the index's folder", quoted_name(file));
    }
    const SafetensorsReader& shard =
        shards_.emplace_back(std::filesystem::path(path_).parent_path() / relative);
    for (const std::string_view name : names) {
      if (shard.by_name().contains(name)) continue;
      fail<FileError>("the shard {} lacks {}", quoted_name(file), quoted_name(name));
    }
    for (const HeaderEntry& entry : shard.header().entries) {
      if (std::ranges::binary_search(names, entry.name)) entries_.push_back({&shard, &entry});
    }
  }
}

Tensor TensorSource::read(std::string_view name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) {
    fail<FileError>("{}: the file has no tensor {}", path_, quoted_name(name));
  }
  Tensor stored = found->second.shard->read(*found->second.header);
  const Entry* scales = scales_of(*found->second.header);
  if (scales == nullptr) return stored;
  Tensor weight = int8::from_integers(stored, scales->shard->read(*scales->header));
  if (weight.defined()) return weight;
  fail<FileError>("{}: the file is damaged: {} and its scales are not a quantized weight", path_,
                  quoted_name(name));
}

const TensorSource::Entry* TensorSource::scales_of(const HeaderEntry& entry) const {
  if (entry.type != "I8") return nullptr;
  const auto found = by_name_.find(std::string(scales_prefix) + entry.name);
  return found == by_name_.end() ? nullptr : &found->second;
}

bool TensorSource::holds_scales(const HeaderEntry& entry) const {
  if (!entry.name.starts_with(scales_prefix)) return false;
  const auto weight = by_name_.find(std::string_view(entry.name).substr(scales_prefix.size()));
  return weight != by_name_.end() && scales_of(*weight->second.header) != nullptr;
}

std::optional<DType> TensorSource::dtype_of(const HeaderEntry& entry) const {
  if (scales_of(entry) != nullptr) return DType::f32;
  const StoredType* type = find_stored_type(entry.type);
  return type == nullptr ? std::nullopt : std::optional(type->dtype);
}

}  // namespace autodiff::detail
