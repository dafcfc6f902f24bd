// Implements ModelFile, of <autodiff/io/save.hpp>.

#include "autodiff/io/save.hpp"
#include "core/fail.hpp"
#include "io/checksum.hpp"
#include "io/header.hpp"
#include "io/names.hpp"
#include "io/tensor_source.hpp"

namespace autodiff {

ModelFile::ModelFile(const std::string& path)
    : source_(std::make_shared<detail::TensorSource>(path)) {
  for (const auto& shard : source_->shards()) metadata_.merge(verify_checksum(shard));
  for (const auto& [shard, entry] : source_->entries()) {
    const std::optional<DType> dtype = source_->dtype_of(*entry);
    if (!dtype || source_->holds_scales(*entry)) continue;
    const bool is_extra = entry->name.starts_with(extra_prefix);
    std::vector<TensorInfo>& list = is_extra ? extras_ : tensors_;
    list.push_back({entry->name, Shape(entry->sizes), *dtype});
    if (is_extra) list.back().name.erase(0, extra_prefix.size());
  }
}

const detail::TensorSource& detail::TensorSource::of(const ModelFile& file) {
  return *file.source_;
}

const std::string& ModelFile::path() const { return source_->path(); }

Tensor ModelFile::read(std::string_view name) const { return source_->read(name); }

Tensor ModelFile::read_extra(std::string_view name) const {
  return read(std::string(extra_prefix).append(name));
}

const std::string& ModelFile::metadata(const std::string& key) const {
  const auto found = metadata_.find(key);
  if (found == metadata_.end()) {
    fail<FileError>("{}: the metadata has no {}", path(), quoted_name(key));
  }
  return found->second;
}

}  // namespace autodiff
