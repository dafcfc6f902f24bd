#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "autodiff/io/safetensors.hpp"

namespace autodiff::conformance {

/// A case that does not follow the format. It is no `autodiff::Error`, so that it can never pass
/// for the refusal that a case expects.
class BadCase : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Tensors = std::map<std::string, Tensor>;
using Attribute = std::variant<bool, double, std::string, std::vector<double>>;

/// One file, with the prefixes taken off its tensors' names.
struct Case {
  /// Throws BadCase.
  explicit Case(const TensorFile& file);

  [[nodiscard]] bool differentiable() const { return !output_gradients.empty(); }

  std::string op;
  std::map<std::string, Attribute> attributes;
  std::optional<double> tolerance;
  std::optional<std::string> error;

  Tensors inputs;
  Tensors outputs;
  Tensors output_gradients;
  Tensors input_gradients;

  /// A direction for the inputs, and the derivatives along it of the outputs and of the gradients.
  Tensors direction;
  Tensors output_tangents;
  Tensors gradient_tangents;
};

}  // namespace autodiff::conformance
