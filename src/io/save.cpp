#include "autodiff/io/save.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/fail.hpp"
#include "io/header.hpp"
#include "io/seal.hpp"

namespace autodiff {
namespace {

/// "the file lacks 'a', 'b' and 7 more".
std::string list_names(std::string_view lead, const std::vector<std::string>& names) {
  constexpr std::size_t most = 5;
  std::vector<std::string> shown(std::min(most, names.size()));
  for (std::size_t i = 0; i < shown.size(); ++i) shown[i] = quoted_name(names[i]);
  return fmt::format("{} {}{}", lead, fmt::join(shown, ", "),
                     names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

/// A file's tensors, paired by name with a model's parameters.
struct Match {
  Match(const Model& model, const ModelFile& file, const std::string& prefix) {
    std::map<std::string_view, const Tensor*> unused;
    for (const auto& [name, tensor] : file.tensors()) {
      if (name.starts_with(prefix)) unused[name] = &tensor;
    }
    for (const auto& [path, parameter] : model.named_parameters()) {
      const std::string name = prefix + path;
      if (const auto found = unused.extract(name)) {
        pair(name, parameter, *found.mapped());
      } else {
        report.missing.push_back(name);
      }
    }
    for (const auto& entry : unused) report.unused.emplace_back(entry.first);
  }

  void pair(const std::string& name, const Parameter& parameter, const Tensor& tensor) {
    const Tensor& value = parameter.value();
    if (tensor.shape() != value.shape()) {
      misfits.push_back(fmt::format("{} is {} in the file but {} in the model", quoted_name(name),
                                    tensor.shape(), value.shape()));
    } else if (!is_real(tensor.dtype())) {
      misfits.push_back(fmt::format("{} holds {}, not reals", quoted_name(name), tensor.dtype()));
    } else {
      pairs.emplace_back(parameter, tensor.to(value.dtype()).to(value.device()));
    }
  }

  std::vector<std::pair<Parameter, Tensor>> pairs;
  std::vector<std::string> misfits;
  LoadReport report;
};

}  // namespace

void save(const Model& model, const std::string& path, const SaveOptions& options) {
  TensorFile contents{.metadata = options.metadata};
  for (const auto& [name, parameter] : model.named_parameters()) {
    contents.tensors.push_back({name, parameter.value().to(Device::cpu())});
  }
  seal(contents);
  write_safetensors(contents, path);
}

ModelFile::ModelFile(std::string path)
    : path_(std::move(path)), contents_(read_safetensors(path_)) {
  unseal(contents_, path_);
}

const std::string& ModelFile::metadata(const std::string& key) const {
  const auto found = contents_.metadata.find(key);
  if (found == contents_.metadata.end()) {
    fail<FileError>("{}: the metadata has no {}", path_, quoted_name(key));
  }
  return found->second;
}

LoadReport load(const Model& model, const ModelFile& file, const LoadOptions& options) {
  Match match(model, file, options.prefix);
  std::vector<std::string> problems = std::move(match.misfits);
  // A partial load that matches nothing is a wrong file or a wrong prefix.
  if (!options.partial || match.pairs.empty()) {
    const auto& [missing, unused] = match.report;
    if (!missing.empty()) problems.push_back(list_names("the file lacks", missing));
    if (!unused.empty()) problems.push_back(list_names("the model lacks", unused));
  }
  if (!problems.empty()) {
    fail<FileError>("{}: does not fit the model: {}", file.path(), fmt::join(problems, "; "));
  }
  for (const auto& [parameter, tensor] : match.pairs) parameter.assign(tensor);
  return std::move(match.report);
}

LoadReport load(const Model& model, const std::string& path, const LoadOptions& options) {
  return load(model, ModelFile(path), options);
}

}  // namespace autodiff
