#pragma once

#include <memory>
#include <string>
#include <vector>

#include "autodiff/core/error.hpp"
#include "autodiff/layers/model.hpp"

namespace autodiff::detail {

/// A layer, and what its setup declared.
struct ModelNode {
  struct Child {
    std::string label;
    std::shared_ptr<ModelNode> node;
  };

  /// "encoder.2 (Maxout)", for errors and graphs.
  [[nodiscard]] std::string describe() const;

  std::shared_ptr<Layer> layer;
  std::string path;   // in the model that initialized it
  std::string title;  // what describe() gave then
  std::vector<NamedParameter> parameters;
  std::vector<Child> children;
  Width input_width;
  Width output_width;
  bool initialized = false;
};

struct ModelAccess {
  /// Throws StateError if the model is undefined.
  static const std::shared_ptr<ModelNode>& node(const Model& model);
  static const std::string& name(const Model& model) { return model.name_; }

  /// As `named_parameters`, but with a tied one under each path that leads to it.
  static std::vector<NamedParameter> every_path(const Model& model);

  /// The layer behind a model, if it is of that class.
  template <class LayerType>
  static const LayerType* layer_as(const Model& model) {
    return dynamic_cast<const LayerType*>(node(model)->layer.get());
  }

  /// A ready model that runs `layer` in place of `original`, and answers to its name in errors.
  static Model stand_in(std::shared_ptr<Layer> layer, const Model& original);
};

/// Runs `body` under the node's name, on the tape of `x` and in any error.
template <class Body>
auto run_in_scope(const ModelNode& node, const Var& x, const Body& body) {
  try {
    const Tape::Scope scope(x.tape(), node.title);
    return body();
  } catch (Error& error) {
    error.set_layer(node.title);
    throw;
  }
}

inline std::string join_path(std::string_view outer, std::string_view inner) {
  std::string path(outer);
  if (!outer.empty() && !inner.empty()) path += '.';
  return path += inner;
}

}  // namespace autodiff::detail
