#pragma once

// What kind of tags a file or a model has. Nothing else judges a tag by its spelling.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "text/sentence.hpp"

namespace autodiff::text {

/// What an entity tag says of its word. "O" is outside any entity; "B-PER" begins one of type PER,
/// and "I-PER" or "M-PER" is inside it. "E-PER" or "L-PER" is its last word, and "S-PER" or "U-PER"
/// its only one. The same may be spelled "B_PER", "PER-B" or "b-per", or have no type ("B"), or no
/// position ("PER").
struct EntityTag {
  enum class Position { outside, begin, inside, end, single, anywhere };

  explicit EntityTag(std::string_view tag);

  /// Whether it has both a position and a type, and so can hardly be another kind of tag.
  [[nodiscard]] bool is_marked() const { return position != Position::anywhere && !type.empty(); }

  /// The same for two tags that differ only in their spelling.
  [[nodiscard]] std::string meaning() const;

  Position position = Position::anywhere;
  std::string_view type;  ///< A part of the tag.
};

inline constexpr std::string_view outside_tag = "O";

inline bool is_outside(std::string_view tag) { return tag == outside_tag || tag == "o"; }

/// "O", or marked.
bool is_entity_tag(std::string_view tag);

/// Whether these are the tags of one of the schemes above, and not all "O".
bool are_entity_tags(std::span<const std::string> tags);

/// Whether it is one of the 17 UPOS tags of Universal Dependencies.
bool is_universal(std::string_view tag);

/// Whether it is a tag of the Penn Treebank, and neither universal nor a word like "TO" or ".".
bool is_penn(std::string_view tag);

/// The sets of tags that can be recognised by their spelling. Chunks are entities whose types are
/// phrases.
enum class TagSet { unknown, universal, penn, entities, chunks };

/// What a model's tags are, or a column's cells. It allows for a few slips, and for empty cells.
TagSet tag_set_of(std::span<const std::string> tags);

/// Nothing for `unknown`.
std::optional<Column> column_of(TagSet set);

}  // namespace autodiff::text
