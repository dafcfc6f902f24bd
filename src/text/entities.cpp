#include "text/entities.hpp"

#include <algorithm>

namespace autodiff::text {
namespace {

/// What a tag says of its word.
struct Part {
  std::string_view type;  // empty outside an entity
  bool begins = false;
  bool continues = false;  // the entity of the word before
  bool is_last = false;

  [[nodiscard]] bool is_in_entity() const { return !type.empty(); }
  [[nodiscard]] bool leaves_open() const { return is_in_entity() && !is_last; }
  [[nodiscard]] bool extends(const Part& previous) const {
    return continues && previous.leaves_open() && type == previous.type;
  }
};

Part part_of(std::string_view tag) {
  using enum EntityTag::Position;
  const EntityTag parsed(tag);
  const EntityTag::Position at = parsed.position;
  if (at == outside) return {};
  return {.type = parsed.type.empty() ? "entity" : parsed.type,
          .begins = at != inside && at != end,
          .continues = at != begin && at != single,
          .is_last = at == end || at == single};
}

}  // namespace

EntityScheme entity_scheme(std::span<const std::string> tags) {
  const auto is_last = [](std::string_view tag) { return part_of(tag).is_last; };
  return std::ranges::any_of(tags, is_last) ? EntityScheme::bioes : EntityScheme::iob2;
}

bool may_follow(std::string_view previous, std::string_view next, EntityScheme scheme) {
  const Part before = part_of(previous);
  const Part after = part_of(next);
  if (after.continues && !after.begins) return after.extends(before);
  return scheme == EntityScheme::iob2 || !before.leaves_open();
}

std::vector<Entity> find_entities(std::span<const std::string_view> tags) {
  std::vector<Entity> entities;
  Part previous;
  for (std::size_t word = 0; word < tags.size(); ++word) {
    const Part part = part_of(tags[word]);
    if (part.extends(previous)) {
      ++entities.back().end;
    } else if (part.is_in_entity()) {
      entities.push_back({word, word + 1, part.type});
    }
    previous = part;
  }
  return entities;
}

std::vector<Entity> find_entities(const Guesses& guesses) {
  std::vector<std::string_view> tags(guesses.size());
  for (std::size_t word = 0; word < tags.size(); ++word) tags[word] = guesses.tag(word);
  return find_entities(tags);
}

}  // namespace autodiff::text
