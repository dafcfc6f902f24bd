#pragma once

// The entities or chunks that a sentence's tags mark. See EntityTag for how those are spelled.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/guess.hpp"
#include "text/tag_kinds.hpp"

namespace autodiff::text {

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
  std::string_view type;  ///< A view of one of the tags, or "entity" if they have no types.

  bool operator==(const Entity&) const = default;
};

/// A sentence's entities, in order. As in the CoNLL shared tasks' conlleval, an "I-" or "E-" with
/// nothing to continue begins one, so this reads IOB1 too. `no_tag` counts as "O".
std::vector<Entity> find_entities(std::span<const std::string_view> tags);
std::vector<Entity> find_entities(const Guesses& guesses);

}  // namespace autodiff::text
