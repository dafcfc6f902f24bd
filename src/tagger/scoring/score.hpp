#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tagger/common.hpp"
#include "text/sentence.hpp"

namespace tagger {

/// Counts for precision and recall. Here and below, a ratio with a denominator of 0 is 0.
struct Matches {
  std::int64_t gold = 0;
  std::int64_t guessed = 0;
  std::int64_t correct = 0;

  [[nodiscard]] double precision() const;
  [[nodiscard]] double recall() const;
  [[nodiscard]] double f1() const;

  bool operator==(const Matches&) const = default;
};

/// By tag, or by type of entity.
using MatchesByName = std::map<std::string, Matches, std::less<>>;

struct Score {
  std::int64_t words = 0;  ///< Those that have a gold tag.
  std::int64_t correct = 0;
  std::int64_t unseen_words = 0;  ///< Those of them that were not in the training data.
  std::int64_t unseen_correct = 0;
  std::optional<Matches> entities{};  ///< One is correct if its type and both its ends are.

  [[nodiscard]] double accuracy() const;
  [[nodiscard]] double unseen_accuracy() const;

  /// The figure by which to compare models: entity F1 if there are gold entities, or else accuracy.
  [[nodiscard]] double headline() const { return headline_is_f1() ? entities->f1() : accuracy(); }
  [[nodiscard]] bool headline_is_f1() const { return entities && entities->gold > 0; }

  bool operator==(const Score&) const = default;
};

/// A score for each kind of tags.
using Scores = std::map<Column, Score>;

struct ScoredWord {
  std::string_view gold;   ///< Empty or `no_tag` if it has none. It is compared in NFC.
  std::string_view guess;  ///< In NFC, as a model's tags are.
  bool unseen = false;
};

/// Adds up a Score. A word without a gold tag is not counted, and for entities it is "O" on both
/// sides: nothing that is guessed there can be right or wrong, and an entity ends where it begins.
class Scorer {
 public:
  struct Options {
    bool entities = false;  ///< Whether to count them: see are_entity_tags.
    bool blanks = false;    ///< Whether `no_tag` is a tag like any other, as in FEATS.
  };

  explicit Scorer(const Options& options);

  /// For a model's tags of that kind.
  Scorer(Column column, std::span<const std::string> tags);

  void add(std::span<const ScoredWord> sentence);

  [[nodiscard]] const Score& score() const { return score_; }
  [[nodiscard]] const MatchesByName& entity_types() const { return entity_types_; }

 private:
  bool counts_blanks_;
  Score score_;
  MatchesByName entity_types_;
};

}  // namespace tagger
