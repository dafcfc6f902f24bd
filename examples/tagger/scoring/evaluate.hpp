#pragma once

#include "tagger/model/tagger_model.hpp"
#include "tagger/training/corpus.hpp"

namespace tagger {

struct Score {
  Index words = 0;  ///< Those that have a gold tag.
  Index correct = 0;

  [[nodiscard]] double accuracy() const {
    return static_cast<double>(correct) / static_cast<double>(words);
  }
};

/// A gold tag that the tagger has never seen counts as wrong.
Score evaluate(const TaggerModel& tagger, const Corpus& gold);

}  // namespace tagger
