#pragma once

// Small views of a line that several readers take.

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace tagger {

using Fields = std::vector<std::string_view>;

/// Whether there is nothing but ASCII white space.
inline bool is_blank(std::string_view line) {
  return std::ranges::all_of(line, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
}

/// Without the spaces and tabs at either end.
std::string_view trimmed(std::string_view text);

/// Every separator ends a field, so a field may be empty or hold spaces.
void split_at(char separator, std::string_view line, Fields& fields);

/// Any run of spaces and tabs parts two fields.
void split_at_blanks(std::string_view line, Fields& fields);

/// Decimal digits without a sign or a leading zero.
inline std::optional<std::size_t> parse_number(std::string_view digits) {
  std::size_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, number);
  const bool leading_zero = digits.size() > 1 && digits.front() == '0';
  if (error != std::errc() || stop != end || leading_zero) return std::nullopt;
  return number;
}

/// From the start of `first` to the end of `last`, which are parts of one text.
inline std::string_view spanning(std::string_view first, std::string_view last) {
  return {first.data(), last.data() + last.size()};
}

}  // namespace tagger
