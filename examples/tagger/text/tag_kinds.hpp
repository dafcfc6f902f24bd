#pragma once

// What a tag looks like, by which a column can be recognised.

#include <algorithm>
#include <array>
#include <string_view>

namespace tagger {

/// "O", or like "B-LOC".
inline bool is_entity_tag(std::string_view tag) {
  constexpr std::string_view roles = "BIESLU";
  return tag == "O" ||
         (tag.size() > 2 && tag[1] == '-' && roles.find(tag[0]) != std::string_view::npos);
}

/// Whether it is one of the 17 UPOS tags of Universal Dependencies.
inline bool is_universal(std::string_view tag) {
  static constexpr std::array tags{"ADJ",   "ADP",   "ADV", "AUX",  "CCONJ", "DET",
                                   "INTJ",  "NOUN",  "NUM", "PART", "PRON",  "PROPN",
                                   "PUNCT", "SCONJ", "SYM", "VERB", "X"};
  return std::ranges::find(tags, tag) != tags.end();
}

}  // namespace tagger
