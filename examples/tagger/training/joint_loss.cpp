#include "tagger/training/joint_loss.hpp"

#include "autodiff/layers/combinators.hpp"
#include "autodiff/layers/linear.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/rearrange.hpp"

namespace tagger {

namespace ad = autodiff;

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

ad::Var JointLoss::add_to(ad::Var loss, double weight, const ad::Var& vectors,
                          const ad::Tensor& labels, const ad::CrossEntropyOptions& options) const {
  for (const auto& [kind, layer] : outputs_) {
    const ad::Tensor column =
        ad::RearrangeOps::slice(labels, {.axis = 1, .start = kind, .stop = kind + 1});
    const ad::Tensor gold = column.reshape({column.size()}).to(vectors.device());
    loss = loss + weight * ad::cross_entropy(layer(vectors), gold, options);
  }
  return loss;
}

}  // namespace tagger
