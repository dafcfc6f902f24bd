#include "layers/chain.hpp"

#include <algorithm>

#include "autodiff/layers/combinators.hpp"
#include "layers/fusion.hpp"
#include "layers/node.hpp"
#include "layers/steps.hpp"
#include "ops/check.hpp"

namespace autodiff {

using detail::ModelAccess;

ChainLayer::ChainLayer(std::vector<Link> links) : links_(std::move(links)) {}

bool ChainLayer::is_rowwise() const {
  return std::all_of(links_.begin(), links_.end(),
                     [](const Link& link) { return link.model.is_rowwise(); });
}

Width ChainLayer::setup(Setup& setup, Width input) {
  Width width = input;
  for (const auto& [label, model] : links_) width = setup.child(model, label, width);
  steps_.clear();
  flatten(steps_);
  if (setup.options().fuse) steps_ = fuse(steps_);
  return width;
}

void ChainLayer::flatten(std::vector<Model>& steps) const {
  for (const Link& link : links_) {
    if (const auto* inner = ModelAccess::layer_as<ChainLayer>(link.model)) {
      inner->flatten(steps);
    } else {
      steps.push_back(link.model);
    }
  }
}

Var ChainLayer::forward(const Var& x) const { return run_steps(steps_, x); }

Var ChainLayer::forward_pair(const Var& a, const Var& b) const {
  if (steps_.empty()) return Layer::forward_pair(a, b);
  return run_steps(std::span(steps_).subspan(1), steps_.front()(a, b));
}

Model chain(std::vector<Model> models) {
  std::vector<ChainLayer::Link> links(models.size());
  for (std::size_t i = 0; i < models.size(); ++i) {
    links[i] = {std::to_string(i), std::move(models[i])};
  }
  return ChainLayer(std::move(links));
}

Model repeat(Index count, const std::function<Model()>& make) {
  Check("repeat").at_least("the count", count, 0);
  std::vector<Model> models(count);
  std::generate(models.begin(), models.end(), make);
  return chain(std::move(models));
}

Model noop() { return ChainLayer({}); }

}  // namespace autodiff
