#include "case.hpp"

#include <nlohmann/json.hpp>

namespace autodiff::conformance {
namespace {

using nlohmann::json;

const std::string& required(const Metadata& metadata, const std::string& key) {
  const auto found = metadata.find(key);
  if (found == metadata.end()) throw BadCase("the metadata has no '" + key + "'");
  return found->second;
}

Attribute to_attribute(const json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_string()) return value.get<std::string>();
  if (value.is_array()) return value.get<std::vector<double>>();
  return value.get<double>();
}

std::map<std::string, Attribute> parse_attributes(const std::string& text) {
  try {
    std::map<std::string, Attribute> attributes;
    for (const auto& [name, value] : json::parse(text).get<json::object_t>()) {
      attributes.emplace(name, to_attribute(value));
    }
    return attributes;
  } catch (const json::exception& error) {
    throw BadCase(std::string("'attrs' is not an object of attributes: ") + error.what());
  }
}

double parse_tolerance(const std::string& text) {
  const json value = json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!value.is_number() || value.get<double>() < 0) {
    throw BadCase("'rtol' is not a tolerance: " + text);
  }
  return value.get<double>();
}

}  // namespace

Case::Case(const TensorFile& file)
    : op(required(file.metadata, "op")),
      attributes(parse_attributes(required(file.metadata, "attrs"))) {
  if (file.metadata.contains("rtol")) tolerance = parse_tolerance(file.metadata.at("rtol"));
  if (file.metadata.contains("error")) error = file.metadata.at("error");

  const std::map<std::string, Tensors*> groups{{"in.", &inputs},
                                               {"out.", &outputs},
                                               {"dout.", &output_gradients},
                                               {"din.", &input_gradients},
                                               {"tin.", &direction},
                                               {"tout.", &output_tangents},
                                               {"tdin.", &gradient_tangents}};
  for (const auto& [name, tensor] : file.tensors) {
    const std::string prefix = name.substr(0, name.find('.') + 1);
    if (!groups.contains(prefix)) throw BadCase("tensor '" + name + "' has no known prefix");
    groups.at(prefix)->emplace(name.substr(prefix.size()), tensor);
  }

  if (error && inputs.size() != file.tensors.size()) {
    throw BadCase("a case with an error has inputs only");
  }
  if (!error && outputs.empty()) throw BadCase("the case expects neither outputs nor an error");
  if (output_gradients.empty() != input_gradients.empty()) {
    throw BadCase("the case has only one of dout and din");
  }
  if (direction.empty() != gradient_tangents.empty() ||
      direction.empty() != output_tangents.empty()) {
    throw BadCase("the case has only some of tin, tout and tdin");
  }
}

}  // namespace autodiff::conformance
