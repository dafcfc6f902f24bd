#pragma once

// Small views of a line that several readers take.

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace tagger {

using Fields = std::vector<std::string_view>;

/// Whether there is nothing but ASCII white space.
bool is_blank(std::string_view line);

/// Without the spaces and tabs at either end.
std::string_view trimmed(std::string_view text);

/// Every tab ends a field, so a field may be empty or hold spaces.
void split_at_tabs(std::string_view line, Fields& fields);

/// Any run of spaces and tabs parts two fields.
void split_at_blanks(std::string_view line, Fields& fields);

/// Decimal digits without a sign or a leading zero.
std::optional<std::size_t> parse_number(std::string_view digits);

/// From the start of `first` to the end of `last`, which are parts of one text.
inline std::string_view spanning(std::string_view first, std::string_view last) {
  return {first.data(), last.data() + last.size()};
}

}  // namespace tagger
