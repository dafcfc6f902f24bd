#include "text/misc_field.hpp"

#include <fmt/core.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <array>

#include "text/spaces.hpp"
#include "text/tag_kinds.hpp"
#include "text/utf8.hpp"

namespace autodiff::text {
namespace {

struct Escape {
  char plain;
  std::string_view written;
};

constexpr std::array<Escape, 6> escapes{
    {{'%', "%25"}, {'|', "%7C"}, {'=', "%3D"}, {',', "%2C"}, {':', "%3A"}, {' ', "%20"}}};

template <class Visit>
void for_each_attribute(std::string_view misc, Visit visit) {
  if (misc == "_") return;
  while (!misc.empty()) {
    const std::string_view attribute = misc.substr(0, misc.find('|'));
    if (!attribute.empty()) visit(attribute);
    misc.remove_prefix(std::min(attribute.size() + 1, misc.size()));
  }
}

}  // namespace

MiscValues read_misc(std::string_view misc, std::string_view entity_prefix) {
  MiscValues values;
  while (misc.ends_with(' ')) misc.remove_suffix(1);
  for_each_attribute(misc, [&](std::string_view attribute) {
    if (attribute == no_space_attribute) values.space_after = false;
    if (attribute.starts_with(entity_prefix)) {
      values.entity = attribute.substr(entity_prefix.size());
    }
  });
  return values;
}

std::string_view key_of_entity_tag(std::string_view misc) {
  std::string_view key;
  for_each_attribute(misc, [&](std::string_view attribute) {
    const std::size_t equals = attribute.find('=');
    if (!key.empty() || equals == std::string_view::npos) return;
    if (EntityTag(attribute.substr(equals + 1)).is_marked()) key = attribute.substr(0, equals);
  });
  return key;
}

void append_attributes_except(std::string& out, std::string_view misc,
                              std::span<const std::string_view> prefixes) {
  while (misc.ends_with(' ')) misc.remove_suffix(1);
  for_each_attribute(misc, [&](std::string_view attribute) {
    const auto matches = [&](std::string_view prefix) { return attribute.starts_with(prefix); };
    if (std::ranges::none_of(prefixes, matches)) out.append(attribute).push_back('|');
  });
}

void append_escaped(std::string& out, std::string_view tag) {
  for (const char byte : tag) {
    const auto* escape = std::ranges::find(escapes, byte, &Escape::plain);
    out.append(escape == escapes.end() ? std::string_view(&byte, 1) : escape->written);
  }
}

void append_escaped_spaces(std::string& out, std::string_view spaces) {
  for (std::size_t position = 0; position < spaces.size();) {
    const std::size_t start = position;
    switch (const int code = next_code_point(spaces, position)) {
      case ' ': out += "\\s"; break;
      case '\t': out += "\\t"; break;
      case '\r': out += "\\r"; break;
      case '\n': out += "\\n"; break;
      case '|': out += "\\p"; break;
      case '\\': out += "\\\\"; break;
      default:
        // A mark would compose with the letter of an escape before it.
        const bool is_escaped = is_space(code) || (code <= 0xFFFF && u_getCombiningClass(code) > 0);
        out += is_escaped ? fmt::format("\\u{:04X}", code)
                          : std::string(spaces.substr(start, position - start));
    }
  }
}

std::string unescaped(std::string_view value) {
  std::string out;
  while (!value.empty()) {
    const auto* escape = std::ranges::find(escapes, value.substr(0, 3), &Escape::written);
    out.push_back(escape == escapes.end() ? value.front() : escape->plain);
    value.remove_prefix(escape == escapes.end() ? 1 : escape->written.size());
  }
  return out;
}

}  // namespace autodiff::text
