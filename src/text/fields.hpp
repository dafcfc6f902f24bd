#pragma once

// Helpers that split and trim a line. They return views of it.

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace autodiff::text {

inline constexpr std::size_t npos = std::string_view::npos;

using Fields = std::vector<std::string_view>;

/// Whether there is nothing but ASCII white space.
inline bool is_blank(std::string_view line) {
  return std::ranges::all_of(line, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
}

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
inline char ascii_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }
std::string ascii_lower(std::string_view text);

/// Every byte beyond ASCII counts as a lower-case letter.
inline bool is_lower(char c) { return (c >= 'a' && c <= 'z') || (c & 0x80) != 0; }
inline bool is_letter(char c) { return is_lower(ascii_lower(c)); }

/// Whether it is one of the words of a list, which has spaces between them.
bool is_among(std::string_view word, std::string_view list);

/// Without the spaces and tabs at either end.
std::string_view trimmed(std::string_view text);

/// The trimmed parts between separators, of which there is at least one.
Fields split_at(std::string_view text, char separator);

/// Any run of spaces and tabs parts two fields.
void split_at_blanks(std::string_view line, Fields& fields);

/// The whole text as one decimal number, in any locale.
template <class Number>
std::optional<Number> parse_as(std::string_view text) {
  Number number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

/// Decimal digits without a sign or a leading zero.
inline std::optional<std::size_t> parse_number(std::string_view digits) {
  return digits.size() > 1 && digits.front() == '0' ? std::nullopt : parse_as<std::size_t>(digits);
}

/// The same, or with the ".0" that data frames add.
inline std::optional<std::size_t> parse_whole(std::string_view text) {
  return parse_number(text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0)));
}

/// Like "0.9500", as `tag` writes them.
inline bool is_probability(std::string_view field) {
  return field.size() == 6 && (field.starts_with("0.") || field.starts_with("1.")) &&
         std::ranges::all_of(field.substr(2), is_digit);
}

/// From the start of `first` to the end of `last`, which are parts of one text.
inline std::string_view spanning(std::string_view first, std::string_view last) {
  return {first.data(), last.data() + last.size()};
}

}  // namespace autodiff::text
