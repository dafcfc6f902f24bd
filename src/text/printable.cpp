#include "text/printable.hpp"

#include <unicode/uchar.h>

#include "text/errors.hpp"
#include "text/utf8.hpp"

namespace autodiff::text {
namespace {

bool is_printable(UChar32 code) {
  return (U_GET_GC_MASK(code) & (U_GC_CC_MASK | U_GC_ZL_MASK | U_GC_ZP_MASK)) == 0 &&
         !u_hasBinaryProperty(code, UCHAR_BIDI_CONTROL) && code != 0xFFFE && code != 0xFFFF;
}

std::size_t columns(UChar32 code) {
  const int syllable_part = u_getIntPropertyValue(code, UCHAR_HANGUL_SYLLABLE_TYPE);
  if ((U_GET_GC_MASK(code) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0 ||
      syllable_part == U_HST_VOWEL_JAMO || syllable_part == U_HST_TRAILING_JAMO) {
    return 0;
  }
  const int width = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
  return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t end = 0; end < text.size();) {
    const std::size_t begin = end;
    const int code = next_code_point(text, end);
    const std::string_view bytes = text.substr(begin, end - begin);
    if (code >= 0 && is_printable(code)) {
      shown += bytes;
    } else if (code >= 0x80) {
      shown += fmt::format("\\u{:04X}", code);
    } else {
      for (const unsigned char byte : bytes) shown += fmt::format("\\x{:02X}", byte);
    }
  }
  return shown;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  for (std::size_t at = 0; at < text.size();) width += columns(next_code_point(text, at));
  return width;
}

std::string shortened(std::string_view text, int code_points) {
  const std::string start(first_code_points(text, code_points));
  return start.size() < text.size() ? start + "..." : start;
}

std::string in_quotes(std::string_view text) { return "'" + printable(shortened(text, 30)) + "'"; }

void append_json_string(std::string& out, std::string_view text) {
  constexpr int replacement_character = 0xFFFD;
  out += '"';
  for (std::size_t end = 0; end < text.size();) {
    const std::size_t begin = end;
    const int code = next_code_point(text, end);
    if (code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0x2028 || code == 0x2029) {
      out += fmt::format("\\u{:04x}", code < 0 ? replacement_character : code);
    } else {
      if (code == '"' || code == '\\') out += '\\';
      out += text.substr(begin, end - begin);
    }
  }
  out += '"';
}

}  // namespace autodiff::text
