#pragma once

#include "tagger/scoring/score.hpp"
#include "tagger/tagger_model.hpp"
#include "tagger/training/corpus.hpp"

namespace tagger {

/// Scores a model on a corpus, as often as its weights change. Both must outlive this.
class Evaluation {
 public:
  Evaluation(const TaggerModel& model, const Corpus& gold);

  /// For each of the model's columns that the corpus has. A gold tag that the model has never seen
  /// counts as wrong.
  [[nodiscard]] Scores scores() const;

 private:
  [[nodiscard]] WordBatch batch_from(Index sentence) const;
  void add_to(Scorer& scorer, const Labels& answers, Guesses guesses, const WordBatch& batch,
              Index first_word) const;

  const TaggerModel& model_;
  const Corpus& gold_;
  std::vector<bool> unseen_;  // of each distinct word
};

}  // namespace tagger
