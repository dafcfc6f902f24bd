#include "tagger/text/utf8.hpp"

#include <fmt/core.h>
#include <unicode/utf8.h>

#include <cstdint>

namespace tagger {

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

std::string in_quotes(std::string_view text) {
  const std::string_view start = first_code_points(text, 30);
  std::string result = "'";
  for (std::size_t position = 0; position < start.size();) {
    const std::size_t begin = position;
    const int code = next_code_point(start, position);
    if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      result += fmt::format("\\x{:02X}", static_cast<unsigned char>(start[position - 1]));
    } else {
      result += start.substr(begin, position - begin);
    }
  }
  return result + (start.size() < text.size() ? "...'" : "'");
}

}  // namespace tagger
