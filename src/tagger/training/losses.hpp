#pragma once

#include <vector>

#include "autodiff/distributed/world.hpp"
#include "autodiff/ops/loss.hpp"
#include "tagger/model/network.hpp"
#include "tagger/training/corpus.hpp"
#include "tagger/training/recipe.hpp"

namespace tagger {

/// The loss of each of a network's outputs, and the joint ones: those of an extra output for each
/// of a corpus's annotations, which serves training alone and is not saved with the model.
class Losses {
 public:
  /// The corpus has a column for each output, in their order and with their tags.
  Losses(const Network& network, const Corpus& corpus, const Recipe& recipe);

  /// Those of the extra outputs.
  [[nodiscard]] std::vector<autodiff::Parameter> parameters() const;

  /// (N, losses): each word's label for each, or -1.
  [[nodiscard]] const autodiff::Tensor& labels() const { return labels_; }

  struct Result {
    autodiff::Var total;      ///< To be minimized: this rank's share of a sum of means.
    autodiff::Tensor summed;  ///< This rank's loss, summed over the tags of the network's outputs.
    double tagged = 0;        ///< The number of those tags, on all ranks.
  };

  /// From the vectors of some words, and their rows of `labels()`.
  [[nodiscard]] Result operator()(const autodiff::Var& vectors, const autodiff::Tensor& labels,
                                  const autodiff::World& world) const;

 private:
  std::vector<Network::Output> outputs_;  // the network's, and then the extra ones
  std::size_t own_outputs_;
  std::vector<double> weights_;  // of each one's mean loss
  autodiff::CrossEntropyOptions smoothed_;
  autodiff::Tensor labels_;
};

/// The annotations as they are learnt: a word with a rare one has none.
std::vector<Labels> common_annotations(const Corpus& corpus);

/// Their values side by side, as (words, columns).
autodiff::Tensor side_by_side(std::span<const Labels> columns, Index words);

}  // namespace tagger
