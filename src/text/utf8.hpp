#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace autodiff::text {

bool is_ascii(std::string_view text);

/// Where the first ill-formed sequence starts, or npos if all is valid UTF-8.
std::size_t find_invalid_utf8(std::string_view text);

/// Decodes the code point at `position` and moves past it. Negative if it is ill-formed.
int next_code_point(std::string_view text, std::size_t& position);

inline bool begins_code_point(char byte) { return (byte & 0xC0) != 0x80; }

/// The first or last code point of valid UTF-8; 0 if it is empty.
int first_code(std::string_view text);
int last_code(std::string_view text);

std::u32string to_utf32(std::string_view text);
std::string to_utf8(std::u32string_view text);

/// The first or last `count` code points of valid UTF-8, or all if there are fewer.
std::string_view first_code_points(std::string_view text, int count);
std::string_view last_code_points(std::string_view text, int count);

}  // namespace autodiff::text
