#include "text/spaces.hpp"

#include <unicode/uchar.h>

#include "text/utf8.hpp"

namespace autodiff::text {

bool is_space(int code) {
  if (code < 0xA0) return code <= ' ' || code >= 0x7F;
  return code == 0x200B || code == 0xFEFF || u_isUWhiteSpace(code) != 0;
}

bool is_no_break_space(int code) { return code == 0xA0 || code == 0x2007 || code == 0x202F; }

std::string without_spaces(std::string_view text) {
  std::string rest;
  for (std::size_t position = 0; position < text.size();) {
    const std::size_t start = position;
    if (!is_space(next_code_point(text, position))) rest += text.substr(start, position - start);
  }
  return rest;
}

std::size_t skip_spaces(std::string_view text, std::size_t position) {
  for (std::size_t next = position; next < text.size() && is_space(next_code_point(text, next));) {
    position = next;
  }
  return position;
}

bool is_wrap_in_unspaced_writing(std::string_view text, std::size_t begin, std::size_t end) {
  const auto needs_no_spaces = [](int code) {
    if (u_getIntPropertyValue(code, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT) return true;
    const int width = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
    return (width == U_EA_WIDE || width == U_EA_FULLWIDTH) &&
           (U_GET_GC_MASK(code) & (U_GC_L_MASK | U_GC_P_MASK)) != 0 &&
           u_getIntPropertyValue(code, UCHAR_HANGUL_SYLLABLE_TYPE) == U_HST_NOT_APPLICABLE;
  };
  const std::string_view gap = text.substr(begin, end - begin);
  return (gap == "\n" || gap == "\r\n") && needs_no_spaces(last_code(text.substr(0, begin))) &&
         needs_no_spaces(first_code(text.substr(end)));
}

std::string_view take_unspaced(std::string_view& text, KeepNoBreakSpaces keep) {
  std::size_t start = 0;
  std::size_t end = 0;  // equal to `start` until the run has begun
  int last = 0;
  for (std::size_t position = 0; position < text.size();) {
    const bool after_gap = position > end;
    const int code = next_code_point(text, position);
    if (!is_space(code)) {
      const auto in_number = [&] { return u_isdigit(last) != 0 && u_isdigit(code) != 0; };
      if (after_gap && keep == KeepNoBreakSpaces::between_digits && !in_number()) break;
      end = position;
      last = code;
    } else if (start == end) {
      start = end = position;
    } else if (keep == KeepNoBreakSpaces::never || !is_no_break_space(code)) {
      break;
    }
  }
  const std::string_view run = text.substr(start, end - start);
  text.remove_prefix(end);
  return run;
}

}  // namespace autodiff::text
