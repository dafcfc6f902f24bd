#include "tagger/training/joint_loss.hpp"

#include <algorithm>

#include "autodiff/layers/combinators.hpp"
#include "autodiff/layers/linear.hpp"
#include "autodiff/ops/ops.hpp"

namespace tagger {

namespace ad = autodiff;

double count_labelled(const ad::Tensor& labels) {
  return static_cast<double>(std::ranges::count_if(labels.values<ad::Index>(),
                                                   [](ad::Index label) { return label >= 0; }));
}

JointLoss::JointLoss(const Annotations& annotations, const ad::InitOptions& options) {
  for (ad::Index kind = 0; kind < Annotations::kinds; ++kind) {
    if (annotations.classes[kind] < 2) continue;
    const ad::Linear linear({.out = annotations.classes[kind], .init = ad::init::zeros()});
    outputs_.push_back({kind, ad::chain(linear.named("joint" + std::to_string(kind)))});
    outputs_.back().layer.initialize(options);
  }
}

std::vector<ad::Parameter> JointLoss::parameters() const {
  std::vector<ad::Parameter> all;
  for (const Output& output : outputs_) {
    for (const ad::Parameter& parameter : output.layer.parameters()) all.push_back(parameter);
  }
  return all;
}

std::vector<JointLoss::Target> JointLoss::targets(const ad::Tensor& labels, double weight,
                                                  const ad::World& world) const {
  std::vector<Target> all;
  for (const Output& output : outputs_) {
    const ad::Tensor column =
        ad::Ops::slice(labels, {.axis = 1, .start = output.kind, .stop = output.kind + 1});
    const double own = count_labelled(column);
    const double share = own / std::max(world.sum(own), 1.0);
    all.push_back({column.reshape({column.size()}), weight * share});
  }
  return all;
}

ad::Var JointLoss::add_to(ad::Var loss, const ad::Var& vectors, const std::vector<Target>& targets,
                          const ad::CrossEntropyOptions& options) const {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const ad::Tensor gold = targets[i].labels.to(vectors.device());
    loss = loss + targets[i].weight * ad::cross_entropy(outputs_[i].layer(vectors), gold, options);
  }
  return loss;
}

}  // namespace tagger
