#pragma once

#include <vector>

#include "autodiff/core/random.hpp"
#include "tagger/model/tagger_model.hpp"
#include "tagger/training/corpus.hpp"
#include "tagger/training/recipe.hpp"

namespace tagger {

/// A corpus as one model's input. Each distinct word is encoded once.
class Examples {
 public:
  /// The recipe gives the word dropout.
  Examples(const Corpus& corpus, const TaggerModel& model, const Recipe& recipe = {});

  /// The network's input for some sentences of the corpus's `words`.
  [[nodiscard]] autodiff::Ragged ids(const autodiff::Ragged& words) const;

  /// The same, with some ids hidden.
  [[nodiscard]] autodiff::Ragged ids_with_dropout(const autodiff::Ragged& words,
                                                  autodiff::Rng rng) const;

 private:
  autodiff::Tensor ids_;               // of each distinct word
  std::vector<float> hiding_chances_;  // of each of those ids; empty if all are 0
};

}  // namespace tagger
