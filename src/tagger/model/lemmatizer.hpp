#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tagger/model/edit_script.hpp"
#include "tagger/model/network_spec.hpp"

namespace tagger {

/// Turns the probabilities of edit scripts into lemmas. A network forgets rare words, so a word
/// that the training data had with the same tag and only one lemma is given that one. Among
/// the others, a lemma that the data had with that tag is favoured. An address is its own lemma.
class Lemmatizer {
 public:
  struct Lemma {
    std::string text;
    float probability = 0;
  };

  /// The key of Lexicon::lemmas. `tag` is the word's in the first column, or empty if that is
  /// LEMMA.
  static std::uint64_t key(const Letters& word, std::string_view tag);

  /// The key that Lexicon::lemmas has if some word with that tag had this lemma.
  static std::uint64_t lemma_key(std::string_view lemma, std::string_view tag);

  /// `known` is Lexicon::lemmas. Throws ValueError if a script is unreadable.
  Lemmatizer(const OutputSpec& output, IdMap known);

  [[nodiscard]] std::size_t scripts() const { return scripts_.size(); }

  /// At least one, by falling probability: the share of the scripts that give it, among those that
  /// fit the word. Without `needs_all`, scripts that are too unlikely to matter may be left out.
  [[nodiscard]] std::vector<Lemma> ranked(const Letters& word, std::string_view tag,
                                          std::span<const float> probabilities,
                                          bool needs_all = true) const;

  /// The first of those, found faster. `likeliest` is the script with the highest probability.
  [[nodiscard]] std::string best(const Letters& word, std::string_view tag,
                                 std::span<const float> probabilities, Index likeliest) const;

 private:
  /// Each is empty if there is no such lemma.
  [[nodiscard]] std::string by_script(const Letters& word, std::uint64_t script) const;
  [[nodiscard]] std::string remembered(const Letters& word, std::string_view tag) const;

  [[nodiscard]] float favour(std::string_view lemma, std::string_view tag) const;

  std::vector<EditScript> scripts_;
  IdMap known_;
};

}  // namespace tagger
