#pragma once

// CoNLL-U's last column, MISC: "_", or attributes such as "NER=B-LOC|SpaceAfter=No".

#include <span>
#include <string>
#include <string_view>

namespace autodiff::text {

inline constexpr std::string_view no_space_attribute = "SpaceAfter=No";

/// What a tagger reads from MISC.
struct MiscValues {
  std::string_view entity;  ///< Still escaped.
  bool space_after = true;
};

/// `entity_prefix` is like "NER=".
MiscValues read_misc(std::string_view misc, std::string_view entity_prefix);

/// The key of the first attribute whose value is like "B-LOC"; empty if there is none.
std::string_view key_of_entity_tag(std::string_view misc);

/// Appends the attributes that start with none of `prefixes`, each followed by '|'.
void append_attributes_except(std::string& out, std::string_view misc,
                              std::span<const std::string_view> prefixes);

/// Appends a tag with each of `% | = , :` and space written as in a URL: "%7C" for '|'.
void append_escaped(std::string& out, std::string_view tag);

/// Appends white space as the value of SpacesAfter and its like: \s, \t, \r, \n or \u00A0.
void append_escaped_spaces(std::string& out, std::string_view spaces);

/// Undoes append_escaped. Any other '%' stands for itself.
std::string unescaped(std::string_view value);

}  // namespace autodiff::text
