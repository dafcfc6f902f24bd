#include "autodiff/io/save.hpp"

#include "core/fail.hpp"
#include "core/int8_weights.hpp"
#include "io/checksum.hpp"
#include "io/header.hpp"
#include "io/names.hpp"
#include "io/tensor_source.hpp"

namespace autodiff {
namespace {

using Named = std::vector<NamedParameter>;

void save_named(const Named& parameters, const std::string& path, const SaveOptions& options) {
  std::vector<StoredTensor> tensors;
  for (const auto& [name, parameter] : parameters) {
    if (name.starts_with(extra_prefix) || name.starts_with(scales_prefix)) {
      fail<ValueError>("the parameter name {} is reserved", quoted_name(name));
    }
    if (const Tensor scales = int8::scales_of(parameter.value()); scales.defined()) {
      tensors.push_back(StoredTensor::integers_of(name, parameter.value()));
      tensors.push_back(StoredTensor::of(std::string(scales_prefix) + name, scales));
    } else {
      tensors.push_back(StoredTensor::of(name, parameter.value(), options.precision));
    }
  }
  for (const auto& [name, tensor] : options.extras) {
    tensors.push_back(StoredTensor::of(std::string(extra_prefix) + name, tensor));
  }
  write_with_checksum(tensors, options.metadata, path);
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

}  // namespace autodiff
