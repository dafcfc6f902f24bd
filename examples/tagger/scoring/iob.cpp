#include "tagger/scoring/iob.hpp"

#include <algorithm>

#include "tagger/text/tag_kinds.hpp"

namespace tagger {
namespace {

/// What a tag says of its word.
struct Role {
  std::string_view type;   // empty outside an entity
  bool continues = false;  // the entity of the word before
  bool is_last = false;

  [[nodiscard]] bool is_in_entity() const { return !type.empty(); }
  [[nodiscard]] bool leaves_open() const { return is_in_entity() && !is_last; }
  [[nodiscard]] bool extends(const Role& previous) const {
    return continues && previous.leaves_open() && type == previous.type;
  }
};

Role role_of(std::string_view tag) {
  if (tag == "O" || !is_entity_tag(tag)) return {};
  const auto is_one_of = [&](std::string_view letters) {
    return letters.find(tag[0]) != std::string_view::npos;
  };
  return {.type = tag.substr(2), .continues = is_one_of("IEL"), .is_last = is_one_of("ESLU")};
}

}  // namespace

bool are_entity_tags(std::span<const std::string> tags) {
  const auto in_entities =
      std::ranges::count_if(tags, [](std::string_view tag) { return role_of(tag).is_in_entity(); });
  return in_entities > 0 && in_entities + std::ranges::count(tags, "O") == std::ssize(tags);
}

EntityScheme entity_scheme(std::span<const std::string> tags) {
  const auto is_last = [](std::string_view tag) { return role_of(tag).is_last; };
  return std::ranges::any_of(tags, is_last) ? EntityScheme::bioes : EntityScheme::iob2;
}

bool may_follow(std::string_view previous, std::string_view next, EntityScheme scheme) {
  const Role before = role_of(previous);
  const Role after = role_of(next);
  if (after.continues) return after.extends(before);
  return scheme == EntityScheme::iob2 || !before.leaves_open();
}

std::vector<Entity> find_entities(std::span<const std::string_view> tags) {
  std::vector<Entity> entities;
  Role previous;
  for (std::size_t word = 0; word < tags.size(); ++word) {
    const Role role = role_of(tags[word]);
    if (role.extends(previous)) {
      ++entities.back().end;
    } else if (role.is_in_entity()) {
      entities.push_back({word, word + 1, role.type});
    }
    previous = role;
  }
  return entities;
}

}  // namespace tagger
