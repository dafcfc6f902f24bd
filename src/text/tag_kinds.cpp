#include "text/tag_kinds.hpp"

#include <algorithm>
#include <vector>

#include "text/fields.hpp"

namespace autodiff::text {
namespace {

using Position = EntityTag::Position;

constexpr std::string_view universal_tags =
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X";
constexpr std::string_view penn_tags =
    "CC CD DT EX FW HYPH JJ JJR JJS LS MD NFP NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP UH VB "
    "VBD VBG VBN VBP VBZ WDT WP WP$ WRB";
constexpr std::string_view other_penn_tags = "IN TO SYM . , : ( ) \" `` '' $ # -LRB- -RRB-";
constexpr std::string_view phrase_types = "ADJP ADVP CONJP INTJ LST NP PP PRT SBAR UCP VP";
constexpr std::string_view usual_entity_types =
    "geo gpe loc location misc org organization per person";

std::optional<Position> position_of(char letter) {
  switch (ascii_lower(letter)) {
    case 'b': return Position::begin;
    case 'i':
    case 'm': return Position::inside;
    case 'e':
    case 'l': return Position::end;
    case 's':
    case 'u': return Position::single;
    default: return std::nullopt;
  }
}

bool is_joint(char c) { return c == '-' || c == '_'; }

bool is_marked(std::string_view tag) { return EntityTag(tag).is_marked(); }

bool is_untyped(std::string_view tag) { return tag.size() == 1 && position_of(tag[0]); }

// Sets of parts of speech that have an "O" have other single letters too.
bool is_bare_type(std::string_view tag) {
  return tag.size() > 1 && is_letter(tag[0]) && !is_marked(tag);
}

/// Tags, parted into the outside ones and the rest.
struct Sorted {
  explicit Sorted(std::span<const std::string> tags) {
    for (const std::string& tag : tags) {
      if (is_outside(tag)) {
        ++outside;
      } else if (!tag.empty()) {
        rest.push_back(tag);
      }
    }
  }

  [[nodiscard]] std::ptrdiff_t count(auto test) const { return std::ranges::count_if(rest, test); }
  [[nodiscard]] bool all(auto test) const { return count(test) == std::ssize(rest); }
  [[nodiscard]] bool most(auto test) const { return 2 * count(test) > std::ssize(rest); }

  [[nodiscard]] bool are_untyped() const {
    const auto begins = [](std::string_view tag) { return ascii_lower(tag[0]) == 'b'; };
    const auto continues = [](std::string_view tag) {
      return position_of(tag[0]) == Position::inside;
    };
    return all(is_untyped) && (outside > 0 || (count(begins) > 0 && count(continues) > 0));
  }

  [[nodiscard]] bool are_bare_types() const {
    const auto is_usual = [](auto tag) { return is_among(ascii_lower(tag), usual_entity_types); };
    return all(is_bare_type) && !most(is_universal) && !most(is_penn) &&
           (outside > 0 || most(is_usual));
  }

  std::ptrdiff_t outside = 0;
  std::vector<std::string_view> rest;
};

}  // namespace

EntityTag::EntityTag(std::string_view tag) : type(tag) {
  const std::size_t size = tag.size();
  if (size == 0 || tag == no_tag || is_outside(tag)) {
    position = Position::outside;
    type = {};
  } else if (const auto first = position_of(tag[0]);
             first && (size == 1 || (size > 2 && is_joint(tag[1])))) {
    position = *first;
    type.remove_prefix(std::min<std::size_t>(size, 2));
  } else if (const auto last = position_of(tag.back());
             last && size > 2 && is_joint(tag[size - 2])) {
    position = *last;
    type.remove_suffix(2);
  }
}

std::string EntityTag::meaning() const {
  return std::to_string(static_cast<int>(position)) + ascii_lower(type);
}

bool is_entity_tag(std::string_view tag) { return is_outside(tag) || is_marked(tag); }

bool are_entity_tags(std::span<const std::string> tags) {
  const Sorted sorted(tags);
  return !sorted.rest.empty() &&
         (sorted.all(is_marked) || sorted.are_untyped() || sorted.are_bare_types());
}

bool is_universal(std::string_view tag) { return is_among(tag, universal_tags); }

bool is_penn(std::string_view tag) { return is_among(tag, penn_tags); }

TagSet tag_set_of(std::span<const std::string> tags) {
  const Sorted sorted(tags);
  if (sorted.rest.empty()) return sorted.outside > 0 ? TagSet::entities : TagSet::unknown;
  if (sorted.most(is_marked)) {
    const auto is_phrase = [](auto tag) { return is_among(EntityTag(tag).type, phrase_types); };
    return sorted.most(is_phrase) ? TagSet::chunks : TagSet::entities;
  }
  if (sorted.are_untyped() || sorted.are_bare_types()) return TagSet::entities;
  if (10 * sorted.count(is_universal) >= 9 * std::ssize(sorted.rest)) return TagSet::universal;
  const auto may_be_penn = [](auto tag) { return is_penn(tag) || is_among(tag, other_penn_tags); };
  return sorted.count(is_penn) > 0 && sorted.most(may_be_penn) ? TagSet::penn : TagSet::unknown;
}

std::optional<Column> column_of(TagSet set) {
  switch (set) {
    case TagSet::universal: return Column::upos;
    case TagSet::penn: return Column::xpos;
    case TagSet::entities:
    case TagSet::chunks: return Column::ner;
    case TagSet::unknown: break;
  }
  return std::nullopt;
}

}  // namespace autodiff::text
