// Each rule is a function from steps to steps. To add one, list it in `fuse`.

#include "layers/fusion.hpp"

#include <algorithm>

#include "layers/maxout.hpp"
#include "layers/node.hpp"
#include "layers/repeatable.hpp"
#include "layers/uniqued.hpp"
#include "layers/window.hpp"

namespace autodiff {
namespace {

using detail::ModelAccess;

class WindowMaxoutLayer final : public Layer {
 public:
  WindowMaxoutLayer(Index window, Model maxout) : window_(window), maxout_(std::move(maxout)) {}

  [[nodiscard]] Var forward(const Var& x) const override {
    return ModelAccess::layer_as<MaxoutLayer>(maxout_)->forward_windows(x, window_);
  }

 private:
  Index window_;
  Model maxout_;
};

// Seq2Col, Maxout -> window_maxout, which never builds the wide matrix.
std::vector<Model> fuse_windows(const std::vector<Model>& steps) {
  std::vector<Model> fused;
  for (const Model& step : steps) {
    const auto* before =
        fused.empty() ? nullptr : ModelAccess::layer_as<Seq2ColLayer>(fused.back());
    if (before != nullptr && ModelAccess::layer_as<MaxoutLayer>(step) != nullptr) {
      fused.back() =
          ModelAccess::stand_in(std::make_shared<WindowMaxoutLayer>(before->window(), step), step);
    } else {
      fused.push_back(step);
    }
  }
  return fused;
}

const RepeatableLayer* as_repeatable(const detail::ModelNode& node) {
  return dynamic_cast<const RepeatableLayer*>(node.layer.get());
}

bool all_children(const detail::ModelNode& node, bool (*test)(const detail::ModelNode&)) {
  return std::all_of(node.children.begin(), node.children.end(),
                     [&](const auto& child) { return test(*child.node); });
}

// Whether the input goes to embeddings alone, which makes its rows ids.
bool reads_ids(const detail::ModelNode& node) {
  using Reads = RepeatableLayer::Reads;
  const RepeatableLayer* layer = as_repeatable(node);
  switch (layer != nullptr ? layer->reads() : Reads::values) {
    case Reads::ids: return true;
    case Reads::first_inner_model:
      return !node.children.empty() && reads_ids(*node.children[0].node);
    case Reads::every_inner_model: return all_children(node, reads_ids);
    case Reads::values: break;
  }
  return false;
}

bool is_repeatable(const detail::ModelNode& node) {
  return as_repeatable(node) != nullptr && all_children(node, is_repeatable);
}

// Null unless the steps are repeatable.
std::shared_ptr<RowCache> cache_for(const std::vector<Model>& steps) {
  std::vector<Parameter> parameters;
  for (const Model& step : steps) {
    if (!is_repeatable(*ModelAccess::node(step))) return nullptr;
    for (const Parameter& parameter : step.parameters()) parameters.push_back(parameter);
  }
  return std::make_shared<RowCache>(std::move(parameters));
}

// Embeddings, and the row-wise steps after them, run once per distinct row of ids. A lone lookup is
// no slower than spreading its result would be.
std::vector<Model> fuse_distinct_rows(std::vector<Model> steps) {
  const auto end = std::find_if_not(steps.begin(), steps.end(),
                                    [](const Model& step) { return step.is_rowwise(); });
  if (end - steps.begin() < 2 || !reads_ids(*ModelAccess::node(steps.front()))) return steps;
  const std::vector<Model> start(steps.begin(), end);
  steps.front() =
      ModelAccess::stand_in(std::make_shared<UniquedLayer>(start, cache_for(start)), steps.front());
  steps.erase(steps.begin() + 1, end);
  return steps;
}

}  // namespace

std::vector<Model> fuse(const std::vector<Model>& steps) {
  return fuse_distinct_rows(fuse_windows(steps));
}

}  // namespace autodiff
