#pragma once

#include <vector>

#include "autodiff/distributed/world.hpp"
#include "autodiff/layers/model.hpp"
#include "autodiff/ops/loss.hpp"
#include "tagger/training/annotations.hpp"

namespace tagger {

/// How many of the labels are not negative.
double count_labelled(const autodiff::Tensor& labels);

/// An output layer for each kind of annotation that a corpus has. They serve training alone, and
/// are not saved with the model.
class JointLoss {
 public:
  /// The options give the width of the words' vectors.
  JointLoss(const Annotations& annotations, const autodiff::InitOptions& options);

  [[nodiscard]] std::vector<autodiff::Parameter> parameters() const;

  /// One output's labels for a batch, and the factor of its mean loss.
  struct Target {
    autodiff::Tensor labels;
    double weight;
  };

  /// From rows of the annotations' labels. The ranks divide `weight` as they do the labels.
  [[nodiscard]] std::vector<Target> targets(const autodiff::Tensor& labels, double weight,
                                            const autodiff::World& world) const;

  /// `loss`, plus the outputs' losses.
  [[nodiscard]] autodiff::Var add_to(autodiff::Var loss, const autodiff::Var& vectors,
                                     const std::vector<Target>& targets,
                                     const autodiff::CrossEntropyOptions& options) const;

 private:
  struct Output {
    autodiff::Index kind;
    autodiff::Model layer;
  };

  std::vector<Output> outputs_;
};

}  // namespace tagger
