#pragma once

// Tags that mark entities or chunks. "O" is outside any; "B-PER" begins one of type PER, and
// "I-PER" is inside it. BIOES adds "E-PER" for its last word and "S-PER" for one of a single word,
// which BILOU spells "L-PER" and "U-PER".

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tagger {

/// Whether all are such tags, and not all "O".
bool are_entity_tags(std::span<const std::string> tags);

enum class EntityScheme {
  iob2,  ///< An entity may stop after any of its words.
  bioes  ///< Its last word says so.
};

/// `bioes` if any of the tags marks a last word.
EntityScheme entity_scheme(std::span<const std::string> tags);

/// Whether the scheme lets one tag follow another. An empty `previous` is the start of the
/// sentence, and an empty `next` its end. Without a scheme, this allows what either of them does.
bool may_follow(std::string_view previous, std::string_view next,
                EntityScheme scheme = EntityScheme::iob2);

struct Entity {
  std::size_t begin = 0;
  std::size_t end = 0;    ///< One past its last word.
  std::string_view type;  ///< A view of one of the tags.

  bool operator==(const Entity&) const = default;
};

/// A sentence's entities, in order. As in the CoNLL shared tasks' conlleval, an "I-" or "E-" with
/// nothing to continue begins one, so this reads IOB1 too. Any other kind of tag counts as "O".
std::vector<Entity> find_entities(std::span<const std::string_view> tags);

}  // namespace tagger
