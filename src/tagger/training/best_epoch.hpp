#pragma once

#include <vector>

#include "autodiff/io/checkpoint.hpp"

namespace tagger {

/// The epoch with the best dev score so far, and a copy of its weights if they are to be kept.
class BestEpoch {
 public:
  using Index = autodiff::Index;

  BestEpoch(const std::vector<autodiff::Parameter>& network, bool keeps_weights);

  void track_in(autodiff::Checkpoint& checkpoint);

  /// Records the score of the network's present weights. Returns whether it is the best so far; a
  /// tie goes to the later epoch.
  bool offer(Index epoch, double score);

  /// 0 before any score.
  [[nodiscard]] Index epoch() const { return epoch_; }

  /// The last epoch that raised the best score, or left it at 0: an entity tagger begins by
  /// finding nothing.
  [[nodiscard]] Index last_gain() const { return last_gain_; }

  /// Puts that epoch's weights back into the network. False if it has none.
  [[nodiscard]] bool restore() const;

 private:
  std::vector<autodiff::Parameter> parameters_;
  std::vector<autodiff::Tensor> weights_;
  Index epoch_ = 0;
  Index last_gain_ = 0;
  double score_ = -1;
};

}  // namespace tagger
