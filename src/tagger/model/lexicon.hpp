#pragma once

#include <span>
#include <vector>

#include "autodiff/core/tensor.hpp"
#include "tagger/model/architecture.hpp"
#include "tagger/model/vocabulary.hpp"

namespace tagger {

/// What a model knows of words beside its weights. With an architecture, it turns words into ids.
struct Lexicon {
  /// The most rows that training gives one table; it keeps the commonest ids.
  static constexpr Index max_learnt_rows = 200'000;

  /// Adds the distinct words of some training data, each of which it has `counts` times.
  void learn(const Architecture& architecture, std::span<const Word> words,
             std::span<const Index> counts);

  /// The network's input (N, C), int64. The tables' columns stand side by side: for a hashed table
  /// an id, and for the others row numbers, with -1 for none.
  [[nodiscard]] autodiff::Tensor encode(const Architecture& architecture,
                                        std::span<const Word> words) const;

  /// The row count of each table's weights.
  [[nodiscard]] std::vector<Index> rows(const Architecture& architecture) const;

  [[nodiscard]] bool has_seen(const Architecture& architecture, std::string_view form) const;

  std::vector<Vocabulary> vocabularies;  ///< Of each table; empty for a hashed one.
  Vocabulary seen;                       ///< The forms in the training data, in NFC.
  IdMap norms;                           ///< For spaCy's NORM.

  /// From a Lemmatizer::key to the one edit script that training had for it, and from each
  /// Lemmatizer::lemma_key to 0.
  IdMap lemmas;
};

}  // namespace tagger
