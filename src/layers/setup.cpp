// Initialization: one walk over the layers that infers widths and makes parameters.

#include <unordered_set>

#include "layers/node.hpp"
#include "ops/check.hpp"

namespace autodiff {

using detail::ModelAccess;
using detail::ModelNode;

struct detail::SetupPass {
  Width visit(const std::shared_ptr<ModelNode>& node, std::string path, Width input) {
    const bool is_new = !node->initialized;
    if (is_new) {
      visited.push_back(node);
      node->path = std::move(path);
      node->title = node->describe();
    }
    try {
      if (is_new) {
        node->input_width = input;
        Setup setup(*this, *node);
        node->output_width = node->layer->setup(setup, input);
        // A combinator learns its input's width from the first layer inside it.
        if (!node->input_width && !node->children.empty()) {
          node->input_width = node->children.front().node->input_width;
        }
        node->initialized = true;
      } else if (input && node->input_width && input != node->input_width) {
        fail<ShapeError>("it is shared, and was set up for width {} but now gets {}",
                         *node->input_width, *input);
      }
    } catch (Error& error) {
      error.set_layer(node->title);
      throw;
    }
    return node->output_width;
  }

  void undo() const {
    for (const auto& node : visited) *node = {.layer = node->layer};
  }

  const InitOptions& options;
  std::vector<std::shared_ptr<ModelNode>> visited;
};

void Model::initialize(const InitOptions& options) const {
  const Check check("initialize");
  if (initialized()) check.fail<StateError>("the model is initialized already");
  if (!is_real(options.dtype)) check.fail<TypeError>("weights cannot be {}", options.dtype);
  if (options.input_width.value_or(0) < 0) check.fail<ShapeError>("the input width is negative");
  detail::SetupPass pass{options};
  try {
    pass.visit(node_, "", options.input_width);
    std::unordered_set<std::string> names;
    for (const auto& [name, parameter] : named_parameters()) {
      if (!names.insert(name).second) check.fail<ValueError>("two parameters are named '{}'", name);
    }
  } catch (...) {
    pass.undo();
    throw;
  }
}

const InitOptions& Setup::options() const { return pass_.options; }

Parameter Setup::parameter(std::string_view name, const Shape& shape,
                           const Initializer& initializer, Fan fan) {
  std::string path = detail::join_path(node_.path, name);
  if (!initializer) fail<ValueError>("{} has no initializer", name);
  Tensor value = zeros(shape, options().dtype, options().device);
  if (options().draw_weights) {
    Rng rng = Rng(options().seed).fork(path);
    const Tensor first = initializer(shape, fan, rng);
    Check(name).shape("the initializer's result", first, shape);
    value.copy_from(first.to(options().dtype));
  }
  Parameter result(std::move(value), std::move(path));
  share(name, result);
  return result;
}

void Setup::share(std::string_view name, const Parameter& parameter) {
  if (!parameter.defined()) fail<StateError>("the shared parameter {} is undefined", name);
  node_.parameters.push_back({std::string(name), parameter});
}

Width Setup::child(const Model& model, std::string_view label, Width input) {
  const std::string& name = ModelAccess::name(model);
  const std::string own_label(name.empty() ? label : name);
  const auto& node = ModelAccess::node(model);
  node_.children.push_back({own_label, node});
  return pass_.visit(node, detail::join_path(node_.path, own_label), input);
}

Index Setup::input_width(Width inferred, Index given) {
  if (given < 0) fail<ShapeError>("the input width is negative: {}", given);
  if (given > 0 && inferred && *inferred != given) {
    fail<ShapeError>(
        "it was given input width {} but what comes before has {}; if a function changes the "
        "width, pass it as a Lambda with .out",
        given, *inferred);
  }
  if (given == 0 && !inferred) {
    fail<ShapeError>("its input width is unknown; give the layer .in, or initialize .input_width");
  }
  // Within a shape's limit, so that a layer may take small multiples of it.
  const Index width = Shape{inferred.value_or(given)}.size();
  node_.input_width = width;
  return width;
}

}  // namespace autodiff
