#include "text/utf8.hpp"

#include <unicode/utf8.h>

#include <cstdint>

namespace autodiff::text {

bool is_ascii(std::string_view text) {
  std::uint8_t bits = 0;  // No early exit, so that the loop is vectorised.
  for (const char byte : text) bits |= static_cast<std::uint8_t>(byte);
  return bits < 0x80;
}

std::size_t find_invalid_utf8(std::string_view text) {
  if (is_ascii(text)) return std::string_view::npos;
  for (std::size_t position = 0; position < text.size();) {
    const std::size_t start = position;
    if (next_code_point(text, position) < 0) return start;
  }
  return std::string_view::npos;
}

int next_code_point(std::string_view text, std::size_t& position) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  UChar32 code = 0;
  U8_NEXT(bytes, position, text.size(), code);
  return code;
}

int first_code(std::string_view text) {
  std::size_t position = 0;
  return text.empty() ? 0 : next_code_point(text, position);
}

int last_code(std::string_view text) { return first_code(last_code_points(text, 1)); }

std::u32string to_utf32(std::string_view text) {
  std::u32string codes;
  for (std::size_t position = 0; position < text.size();) {
    codes.push_back(static_cast<char32_t>(next_code_point(text, position)));
  }
  return codes;
}

std::string to_utf8(std::u32string_view text) {
  std::string bytes(U8_MAX_LENGTH * text.size(), '\0');
  std::size_t size = 0;
  for (const char32_t code : text) U8_APPEND_UNSAFE(bytes, size, code);
  bytes.resize(size);
  return bytes;
}

std::string_view first_code_points(std::string_view text, int count) {
  std::size_t end = 0;
  for (; count > 0 && end < text.size(); --count) next_code_point(text, end);
  return text.substr(0, end);
}

std::string_view last_code_points(std::string_view text, int count) {
  std::size_t start = text.size();
  while (count > 0 && start > 0) {
    --start;
    if (!U8_IS_TRAIL(text[start])) --count;
  }
  return text.substr(start);
}

}  // namespace autodiff::text
