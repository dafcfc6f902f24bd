#pragma once

#include "tagger/scoring/score.hpp"
#include "tagger/training/examples.hpp"

namespace tagger {

/// Scores a model on a corpus, as often as its weights change. Both must outlive this.
class Evaluation {
 public:
  Evaluation(const TaggerModel& model, const Corpus& gold);

  /// A gold tag that the model has never seen counts as wrong.
  [[nodiscard]] Score score() const;

 private:
  const TaggerModel& model_;
  const Corpus& gold_;
  Examples examples_;
  std::vector<bool> unseen_;  // of each distinct word
};

}  // namespace tagger
