#pragma once

#include <vector>

#include "autodiff/layers/model.hpp"
#include "autodiff/ops/loss.hpp"
#include "tagger/training/annotations.hpp"

namespace tagger {

/// An output layer for each kind of annotation that a corpus has. They serve training alone, and
/// are not saved with the model.
class JointLoss {
 public:
  /// The options give the width of the words' vectors.
  JointLoss(const Annotations& annotations, const autodiff::InitOptions& options);

  [[nodiscard]] std::vector<autodiff::Parameter> parameters() const;

  /// `loss`, plus `weight` times each kind's mean loss, for rows of the annotations' labels.
  [[nodiscard]] autodiff::Var add_to(autodiff::Var loss, double weight,
                                     const autodiff::Var& vectors, const autodiff::Tensor& labels,
                                     const autodiff::CrossEntropyOptions& options) const;

 private:
  struct Output {
    autodiff::Index kind;
    autodiff::Model layer;
  };

  std::vector<Output> outputs_;
};

}  // namespace tagger
