#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tagger/model/spacy_features.hpp"
#include "tagger/model/word_batch.hpp"

namespace tagger {

enum class Normalization : std::uint8_t { nfc, none };
inline constexpr std::array<std::string_view, 2> normalization_names{"nfc", "none"};

/// One thing to know about a word. Model files name their features, so what a name means is fixed
/// for good.
struct Feature {
  enum class Kind : std::uint8_t {
    form,
    lower,
    shape,
    first_part,  ///< This and `last_part` are taken from the lower-cased form.
    last_part,
    prefix,  ///< Affixes and n-grams have `length` code points, or the whole word if shorter.
    suffix,
    lower_prefix,
    lower_suffix,
    ngrams,   ///< The last `max_ngrams` n-grams of the lower-cased form.
    space,    ///< Whether one follows.
    pairing,  ///< That, together with Word::pairing.
    spacy,
  };
  static constexpr int max_length = 9;
  static constexpr Index max_ngrams = 10;

  /// From a name such as "lower", "suffix3" or "spacy-NORM". Throws ValueError if there is none.
  static Feature named(std::string_view name);
  [[nodiscard]] std::string name() const;

  /// The most ids that it gives one word.
  [[nodiscard]] Index columns() const { return kind == Kind::ngrams ? max_ngrams : 1; }

  [[nodiscard]] bool is_whole_word() const { return kind == Kind::form || kind == Kind::lower; }

  bool operator==(const Feature&) const = default;

  Kind kind = Kind::form;
  int length = 0;
  SpacyAttribute attribute{};
};

/// A word in the forms that its features share.
class Spelling {
 public:
  /// Throws ValueError if the word is not valid UTF-8. `norms` is for spaCy's NORM.
  Spelling(Word word, Normalization normalization, const IdMap& norms, bool plain_quotes = false);

  /// Writes the feature's ids to the start of `ids`, and returns how many they are. An id is the
  /// `hash_string` of some text.
  std::size_t write_ids(const Feature& feature, std::span<std::uint64_t> ids) const;

  /// The word as the architecture sees it.
  [[nodiscard]] const std::string& form() const { return form_; }

  /// The only id of a feature that has one column.
  [[nodiscard]] std::uint64_t id(const Feature& feature) const;

 private:
  std::string form_;
  std::string lower_;
  bool space_after_;
  std::uint8_t pairing_;
  const IdMap& norms_;
};

}  // namespace tagger
