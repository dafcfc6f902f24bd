#include "autodiff/io/save.hpp"

#include "core/fail.hpp"
#include "io/checksum.hpp"
#include "io/header.hpp"
#include "io/names.hpp"
#include "io/stored_type.hpp"
#include "io/tensor_source.hpp"

namespace autodiff {
namespace {

using Named = std::vector<NamedParameter>;

std::string stored_name_of_extra(std::string_view name) {
  return std::string(extra_prefix).append(name);
}

void save_named(const Named& parameters, const std::string& path, const SaveOptions& options) {
  TensorFile contents{.metadata = options.metadata};
  for (const auto& [name, parameter] : parameters) {
    if (name.starts_with(extra_prefix)) {
      fail<ValueError>("the parameter name {} is reserved", quoted_name(name));
    }
    contents.tensors.push_back({name, parameter.value().to(Device::cpu())});
  }
  for (const auto& [name, tensor] : options.extras) {
    contents.tensors.push_back({stored_name_of_extra(name), tensor.to(Device::cpu())});
  }
  add_checksum(contents);
  write_safetensors(contents, path);
}

}  // namespace

std::vector<NamedParameter> by_own_names(const std::vector<Parameter>& parameters) {
  Named named;
  std::map<std::string_view, Parameter> seen;
  for (const Parameter& parameter : parameters) {
    const std::string& name = parameter.name();
    if (name.empty()) {
      fail<ValueError>(
          "a parameter has no name to go by in a file; make it as Parameter(value, name)");
    }
    if (const auto [first, is_new] = seen.emplace(name, parameter); is_new) {
      named.push_back({name, parameter});
    } else if (first->second != parameter) {
      fail<ValueError>("two parameters are named {}", quoted_name(name));
    }
  }
  return named;
}

void save(const Model& model, const std::string& path, const SaveOptions& options) {
  save_named(model.named_parameters(), path, options);
}

void save(const std::vector<Parameter>& parameters, const std::string& path,
          const SaveOptions& options) {
  save_named(by_own_names(parameters), path, options);
}

ModelFile::ModelFile(const std::string& path)
    : source_(std::make_shared<detail::TensorSource>(path)) {
  for (const auto& shard : source_->shards()) metadata_.merge(verify_checksum(shard));
  for (const auto& [shard, entry] : source_->entries()) {
    const StoredType* type = find_stored_type(entry->type);
    if (type == nullptr) continue;
    const bool is_extra = entry->name.starts_with(extra_prefix);
    std::vector<TensorInfo>& list = is_extra ? extras_ : tensors_;
    list.push_back({entry->name, Shape(entry->sizes), type->dtype});
    if (is_extra) list.back().name.erase(0, extra_prefix.size());
  }
}

const detail::TensorSource& detail::TensorSource::of(const ModelFile& file) {
  return *file.source_;
}

const std::string& ModelFile::path() const { return source_->path(); }

Tensor ModelFile::read(std::string_view name) const { return source_->read(name); }

Tensor ModelFile::read_extra(std::string_view name) const {
  return read(stored_name_of_extra(name));
}

const std::string& ModelFile::metadata(const std::string& key) const {
  const auto found = metadata_.find(key);
  if (found == metadata_.end()) {
    fail<FileError>("{}: the metadata has no {}", path(), quoted_name(key));
  }
  return found->second;
}

}  // namespace autodiff
