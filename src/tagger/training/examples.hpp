#pragma once

#include <optional>
#include <vector>

#include "autodiff/core/random.hpp"
#include "tagger/model/network.hpp"
#include "tagger/training/corpus.hpp"
#include "tagger/training/recipe.hpp"

namespace tagger {

/// The chances of hiding one of a word's ids in training.
struct DropoutChances {
  float with_word = 0;  ///< Compared with one random number for the whole word.
  float alone = 0;
};

/// A corpus as one network's input. Each distinct word is encoded once.
class Examples {
 public:
  /// The recipe gives the kinds of dropout.
  Examples(const Corpus& corpus, const Network& network, const Recipe& recipe = {});

  /// The network's input for some sentences of the corpus's `words`.
  [[nodiscard]] autodiff::Ragged ids(const autodiff::Ragged& words) const;

  /// The same, with some ids hidden and some sentences in lower case.
  [[nodiscard]] autodiff::Ragged ids_with_dropout(const autodiff::Ragged& words,
                                                  autodiff::Rng rng) const;

  /// Those words' pieces, for a pretrained encoder.
  [[nodiscard]] std::optional<autodiff::Ragged> pieces(const autodiff::Ragged& words) const;

 private:
  std::optional<autodiff::Ragged> pieces_;  // of each distinct word
  autodiff::Tensor ids_;                    // of each distinct word
  autodiff::Tensor lower_ids_;              // the same in lower case, if that is ever shown
  std::vector<DropoutChances> chances_;  // of each of those ids; empty if nothing is ever changed
  double case_dropout_;
};

}  // namespace tagger
