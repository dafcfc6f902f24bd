#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>

namespace tagger {

/// The attributes of a token that spaCy's embeddings may look at.
enum class SpacyAttribute : std::uint8_t {
  orth,     ///< The word as written.
  lower,    ///< In lower case.
  norm,     ///< Its entry in the table of norms, or else its lower case.
  prefix,   ///< The first code point.
  suffix,   ///< The last three.
  shape,    ///< "Xxxxx-dd" for "Colours-19", and "LONG" from 100 code points up.
  spacy,    ///< Whether a space follows.
  is_space  ///< Whether the word is all white space.
};

/// spaCy's names for them, in the same order.
inline constexpr std::array<std::string_view, 8> spacy_attribute_names{
    "ORTH", "LOWER", "NORM", "PREFIX", "SUFFIX", "SHAPE", "SPACY", "IS_SPACE"};

constexpr std::string_view spacy_name(SpacyAttribute attribute) {
  return spacy_attribute_names[static_cast<std::size_t>(attribute)];
}

/// From the id of a word to the id of its norm.
using IdMap = std::unordered_map<std::uint64_t, std::uint64_t>;

/// The id that spaCy gives a string: its number if it is a reserved symbol, or else its
/// hash_string.
std::uint64_t spacy_string_id(std::string_view text);

/// The id that spaCy embeds for an attribute of a word, which must be valid UTF-8.
std::uint64_t spacy_id(SpacyAttribute attribute, std::string_view form, bool space_after,
                       const IdMap& norms);

}  // namespace tagger
