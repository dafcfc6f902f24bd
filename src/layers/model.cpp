#include "autodiff/layers/model.hpp"

#include <unordered_set>

#include "core/fail.hpp"
#include "layers/node.hpp"
#include "layers/steps.hpp"
#include "tape/gradient.hpp"

namespace autodiff {
namespace {

using detail::ModelAccess;
using detail::ModelNode;

const ModelNode& ready(const Model& model) {
  const ModelNode& node = *ModelAccess::node(model);
  if (!node.initialized) {
    fail<StateError>("{}: the model has not been initialized; call initialize() first",
                     node.layer->kind());
  }
  return node;
}

/// With `seen`, it passes over the parameters and the inner models that it has met before.
void collect(const ModelNode& node, const std::string& path, std::unordered_set<const void*>* seen,
             std::vector<NamedParameter>& found) {
  const auto is_new = [&](const void* part) {
    return seen == nullptr || seen->insert(part).second;
  };
  for (const auto& [name, parameter] : node.parameters) {
    if (is_new(&detail::ParameterAccess::state(parameter))) {
      found.push_back({detail::join_path(path, name), parameter});
    }
  }
  for (const auto& [label, child] : node.children) {
    if (is_new(child.get())) collect(*child, detail::join_path(path, label), seen, found);
  }
}

Ragged by_sequence(const Var& y, const Ragged& input) {
  if (is_pooled(y, input.layout())) return {y.value(), Layout::uniform(input.size(), 1)};
  try {
    return y.ragged();
  } catch (Error& error) {
    error.add_context("predict");
    throw;
  }
}

}  // namespace

Var Layer::forward_pair(const Var& /*a*/, const Var& /*b*/) const {
  fail<StateError>("this layer takes one input, not two");
}

Var PairLayer::forward(const Var& /*x*/) const {
  fail<StateError>("this layer takes two inputs, not one");
}

std::string ModelNode::describe() const {
  return path.empty() ? layer->kind() : fmt::format("{} ({})", path, layer->kind());
}

const std::shared_ptr<ModelNode>& ModelAccess::node(const Model& model) {
  if (!model.defined()) fail<StateError>("the model is undefined");
  detail::note_use(&model.watched_);
  return model.node_;
}

std::vector<NamedParameter> ModelAccess::every_path(const Model& model) {
  std::vector<NamedParameter> found;
  collect(ready(model), "", nullptr, found);
  return found;
}

Model ModelAccess::stand_in(std::shared_ptr<Layer> layer, const Model& original) {
  Model model(std::move(layer));
  model.node_->title = node(original)->title;
  model.node_->initialized = true;
  return model;
}

Model::Model(std::shared_ptr<Layer> layer) : node_(std::make_shared<ModelNode>()) {
  if (!layer) fail<ValueError>("Model: the layer is null");
  node_->layer = std::move(layer);
}

Model Model::named(std::string name) const {
  Model result = *this;
  result.name_ = std::move(name);
  return result;
}

bool Model::initialized() const { return ModelAccess::node(*this)->initialized; }

Var Model::operator()(const Var& x) const {
  const ModelNode& node = ready(*this);
  return detail::run_in_scope(node, x, [&] { return node.layer->forward(x); });
}

Var Model::operator()(const Var& a, const Var& b) const {
  const ModelNode& node = ready(*this);
  return detail::run_in_scope(node, a, [&] { return node.layer->forward_pair(a, b); });
}

Tensor Model::predict(const Tensor& x) const {
  Tape tape(Mode::infer);
  return (*this)(tape.input(x)).value();
}

Ragged Model::predict(const Ragged& x) const {
  Tape tape(Mode::infer);
  return by_sequence((*this)(tape.input(x)), x);
}

Tensor Model::predict(const Tensor& a, const Var& b) const {
  Tape tape(Mode::infer);
  return (*this)(tape.input(a), tape.input(b)).value();
}

Ragged Model::predict(const Ragged& a, const Var& b) const {
  Tape tape(Mode::infer);
  return by_sequence((*this)(tape.input(a), tape.input(b)), a);
}

std::vector<NamedParameter> Model::named_parameters() const {
  std::unordered_set<const void*> seen;
  std::vector<NamedParameter> found;
  collect(ready(*this), "", &seen, found);
  return found;
}

std::vector<Parameter> Model::parameters() const {
  std::vector<Parameter> result;
  for (auto& [name, parameter] : named_parameters()) result.push_back(std::move(parameter));
  return result;
}

Parameter Model::parameter(std::string_view name) const {
  // A first path comes before another parameter's second path of the same name.
  for (const auto& paths : {named_parameters(), ModelAccess::every_path(*this)}) {
    for (const auto& [path, parameter] : paths) {
      if (path == name) return parameter;
    }
  }
  fail<ValueError>("the model has no parameter '{}'; summary() lists those it has", name);
}

void Model::to(Device device) const { detail::ParameterAccess::move(parameters(), device); }

void Model::freeze(bool frozen) const {
  for (const Parameter& parameter : parameters()) parameter.freeze(frozen);
}

void Model::zero_grad() const {
  for (const Parameter& parameter : parameters()) parameter.zero_grad();
}

Width Model::input_width() const { return ready(*this).input_width; }

Width Model::output_width() const { return ready(*this).output_width; }

bool Model::is_rowwise() const { return ModelAccess::node(*this)->layer->is_rowwise(); }

const Layer& Model::layer() const { return *ready(*this).layer; }

}  // namespace autodiff
