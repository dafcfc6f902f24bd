#include "autodiff/io/save.hpp"

#include <fmt/ranges.h>

#include "core/fail.hpp"
#include "io/header.hpp"
#include "io/seal.hpp"

namespace autodiff {
namespace {

using Named = std::vector<NamedParameter>;

constexpr std::string_view extra_prefix = "autodiff.extra.";

std::string stored_name_of_extra(std::string_view name) {
  return std::string(extra_prefix).append(name);
}

/// A file's tensors, paired by name with a model's parameters.
struct Match {
  Match(const Named& parameters, const ModelFile& file, const std::string& prefix) {
    std::map<std::string_view, const TensorInfo*> unused;
    for (const TensorInfo& stored : file.tensors()) {
      if (stored.name.starts_with(prefix)) unused[stored.name] = &stored;
    }
    for (const auto& [path, parameter] : parameters) {
      const std::string name = prefix + path;
      if (const auto found = unused.extract(name)) {
        pair(parameter, *found.mapped());
      } else {
        report.missing.push_back(name);
      }
    }
    for (const auto& entry : unused) report.unused.emplace_back(entry.first);
  }

  void pair(const Parameter& parameter, const TensorInfo& stored) {
    const auto& [name, shape, dtype] = stored;
    if (shape != parameter.value().shape()) {
      misfits.push_back(fmt::format("{} is {} in the file but {} in the model", quoted_name(name),
                                    shape, parameter.value().shape()));
    } else if (!is_real(dtype)) {
      misfits.push_back(fmt::format("{} holds {}, not reals", quoted_name(name), dtype));
    } else {
      pairs.emplace_back(parameter, name);
    }
  }

  std::vector<std::pair<Parameter, std::string_view>> pairs;
  std::vector<std::string> misfits;
  LoadReport report;
};

Named by_own_names(const std::vector<Parameter>& parameters) {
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
  seal(contents);
  write_safetensors(contents, path);
}

LoadReport load_named(const Named& parameters, const ModelFile& file, const LoadOptions& options) {
  Match match(parameters, file, options.prefix);
  std::vector<std::string> problems;
  if (!match.misfits.empty()) problems.push_back(first_few(match.misfits, "; "));
  // A partial load that matches nothing is a wrong file or a wrong prefix.
  if (!options.partial || match.pairs.empty()) {
    const auto& [missing, unused] = match.report;
    if (!missing.empty()) problems.push_back("the file lacks " + quoted_names(missing));
    if (!unused.empty()) problems.push_back("the model lacks " + quoted_names(unused));
  }
  if (!problems.empty()) {
    fail<FileError>("{}: does not fit the model: {}", file.path(), fmt::join(problems, "; "));
  }
  std::vector<Tensor> values;
  values.reserve(match.pairs.size());
  for (const auto& [parameter, name] : match.pairs) {
    values.push_back(file.read(name).to(parameter.value().dtype()).to(parameter.value().device()));
  }
  for (std::size_t i = 0; i < values.size(); ++i) match.pairs[i].first.assign(values[i]);
  return std::move(match.report);
}

}  // namespace

void save(const Model& model, const std::string& path, const SaveOptions& options) {
  save_named(model.named_parameters(), path, options);
}

void save(const std::vector<Parameter>& parameters, const std::string& path,
          const SaveOptions& options) {
  save_named(by_own_names(parameters), path, options);
}

ModelFile::ModelFile(const std::string& path)
    : reader_(std::make_shared<detail::SafetensorsReader>(path)), metadata_(unseal(*reader_)) {
  for (const HeaderEntry& entry : reader_->header().entries) {
    const bool is_extra = entry.name.starts_with(extra_prefix);
    std::vector<TensorInfo>& list = is_extra ? extras_ : tensors_;
    list.push_back({entry.name, Shape(entry.sizes), detail::dtype_of_entry(entry)});
    if (is_extra) list.back().name.erase(0, extra_prefix.size());
  }
}

const std::string& ModelFile::path() const { return reader_->path(); }

Tensor ModelFile::read(std::string_view name) const {
  const auto found = reader_->by_name().find(name);
  if (found == reader_->by_name().end()) {
    fail<FileError>("{}: the file has no tensor {}", path(), quoted_name(name));
  }
  return reader_->read(*found->second);
}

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

LoadReport load(const Model& model, const ModelFile& file, const LoadOptions& options) {
  return load_named(model.named_parameters(), file, options);
}

LoadReport load(const Model& model, const std::string& path, const LoadOptions& options) {
  return load(model, ModelFile(path), options);
}

LoadReport load(const std::vector<Parameter>& parameters, const ModelFile& file,
                const LoadOptions& options) {
  return load_named(by_own_names(parameters), file, options);
}

LoadReport load(const std::vector<Parameter>& parameters, const std::string& path,
                const LoadOptions& options) {
  return load(parameters, ModelFile(path), options);
}

}  // namespace autodiff
