#include "text/addresses.hpp"

#include <unicode/uchar.h>

#include <algorithm>

#include "text/fields.hpp"
#include "text/utf8.hpp"

namespace autodiff::text {
namespace {

bool is_one_of(int code, std::string_view ascii) {
  return code < 0x80 && ascii.find(static_cast<char>(code)) != npos;
}

// Not of a script that is written without spaces, which would run on after the address.
bool is_letter_or_digit(int code) {
  if (code < 0x80) return u_isalnum(code) != 0;
  const int line_break = u_getIntPropertyValue(code, UCHAR_LINE_BREAK);
  return (U_GET_GC_MASK(code) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK)) != 0 &&
         (line_break == U_LB_ALPHABETIC || line_break == U_LB_HEBREW_LETTER ||
          line_break == U_LB_NUMERIC || line_break == U_LB_COMBINING_MARK ||
          line_break == U_LB_AMBIGUOUS);
}

// The start of `text` that is made of letters, digits and `marks`.
std::string_view leading(std::string_view text, std::string_view marks) {
  std::size_t end = 0;
  for (std::size_t position = 0; position < text.size(); end = position) {
    const int code = next_code_point(text, position);
    if (!is_letter_or_digit(code) && !is_one_of(code, marks)) break;
  }
  return text.substr(0, end);
}

std::size_t url_size(std::string_view text) {
  constexpr int max_scheme = 16;
  const std::size_t scheme = leading(first_code_points(text, max_scheme), "").size();
  std::size_t prefix = 0;
  if (text.starts_with("www.")) prefix = 4;
  if (scheme > 0 && text.substr(scheme).starts_with("://")) prefix = scheme + 3;
  if (prefix == 0) return 0;

  std::string_view url = leading(text, "-._~:/?#[]@!$&'()*+,;=%");
  // A closing bracket is the URL's only if the URL opened it.
  auto unopened = std::ranges::count(url, ')') - std::ranges::count(url, '(');
  while (is_one_of(url.back() & 0xFF, ".,;:!?'*([]") || (url.back() == ')' && unopened-- > 0)) {
    url.remove_suffix(1);
  }
  return url.size() > prefix ? url.size() : 0;
}

std::size_t email_size(std::string_view text) {
  constexpr int max_name = 64;
  constexpr int max_domain = 255;
  if (first_code_points(text, max_name + 1).find('@') == npos) return 0;
  if (leading(first_code_points(text, 1), "").empty()) return 0;
  const std::size_t name = leading(first_code_points(text, max_name), "._%+-").size();
  if (!text.substr(name).starts_with('@')) return 0;
  std::string_view domain = leading(first_code_points(text.substr(name + 1), max_domain), ".-");
  while (domain.ends_with('.') || domain.ends_with('-')) domain.remove_suffix(1);
  return domain.find('.') == npos ? 0 : name + 1 + domain.size();
}

}  // namespace

std::size_t address_size(std::string_view text) {
  const std::size_t url = url_size(text);
  return url > 0 ? url : email_size(text);
}

}  // namespace autodiff::text
