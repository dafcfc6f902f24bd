#pragma once

// From an output's scores to guesses.

#include <list>
#include <span>
#include <string>
#include <vector>

#include "tagger/model/lemmatizer.hpp"
#include "tagger/model/network.hpp"
#include "text/guess.hpp"

namespace tagger {

struct PredictOptions {
  bool probabilities = false;
  std::size_t runners_up = 0;  ///< Implies probabilities. There are fewer if the tags run out.
};

/// The guesses for a batch. Their tags are views that last as long as both this and the model.
class Prediction {
 public:
  Prediction() = default;
  Prediction(Prediction&&) noexcept = default;
  Prediction& operator=(Prediction&&) noexcept = default;

  void add_tags(Column column, std::span<const std::string> tags, const autodiff::Ragged& scores,
                const std::optional<autodiff::CRF>& crf, const PredictOptions& options);

  /// After any tags of the columns before. Where there are too few lemmas, the last runners-up are
  /// `no_tag`.
  void add_lemmas(const Lemmatizer& lemmatizer, const autodiff::Ragged& scores,
                  std::span<const Word> words, const PredictOptions& options);

  /// Those of each column, for all words.
  [[nodiscard]] Tagging tagging() const& { return tagging_; }
  [[nodiscard]] Tagging tagging() const&& = delete;

  /// The same for some of the words.
  [[nodiscard]] std::vector<Guesses> words(std::size_t first, std::size_t count) const;

 private:
  void add(Column column, std::vector<Guess> guesses, std::size_t per_word);

  std::vector<Guesses> tagging_;
  std::vector<std::vector<Guess>> guesses_;
  std::list<std::string> lemmas_;
};

}  // namespace tagger
