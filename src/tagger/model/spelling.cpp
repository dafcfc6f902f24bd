#include "tagger/model/spelling.hpp"

#include <unicode/uchar.h>

#include "tagger/common.hpp"
#include "text/utf8.hpp"

namespace tagger {
namespace {

constexpr int longest_shape_run = 4;

std::string_view shape_symbol(UChar32 code, std::string_view itself, Capitals capitals) {
  const bool is_letter = u_isalpha(code);
  if (u_isUUppercase(code) && (is_letter || capitals == Capitals::with_symbols)) return "X";
  if (is_letter) return "x";
  const int numeric = u_getIntPropertyValue(code, UCHAR_NUMERIC_TYPE);
  return numeric == U_NT_DECIMAL || numeric == U_NT_DIGIT ? "d" : itself;
}

char ascii_shape_symbol(char c) {
  if (c >= 'A' && c <= 'Z') return 'X';
  if (c >= 'a' && c <= 'z') return 'x';
  return c >= '0' && c <= '9' ? 'd' : c;
}

std::string ascii_shape_of(std::string_view word) {
  std::string shape;
  int run = 0;
  for (const char c : word) {
    const char symbol = ascii_shape_symbol(c);
    run = !shape.empty() && symbol == shape.back() ? run + 1 : 1;
    if (run <= longest_shape_run) shape += symbol;
  }
  return shape;
}

/// Removes the next part, and all before it, from `rest`. Empty if there is none.
std::string_view take_part(std::string_view& rest) {
  std::size_t begin = 0, end = 0;
  for (std::size_t position = 0; position < rest.size();) {
    const UChar32 code = next_code_point(rest, position);
    if ((U_GET_GC_MASK(code) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) == 0) {
      if (end > begin) break;
      begin = position;
    }
    end = position;
  }
  const std::string_view part = rest.substr(begin, end - begin);
  rest.remove_prefix(end);
  return part;
}

}  // namespace

std::string shape_of(std::string_view word, Capitals capitals) {
  if (is_ascii(word)) return ascii_shape_of(word);
  std::string shape;
  std::string_view previous;
  int run = 0;
  for (std::size_t position = 0; position < word.size();) {
    const std::size_t start = position;
    const UChar32 code = next_code_point(word, position);
    const std::string_view symbol =
        shape_symbol(code, word.substr(start, position - start), capitals);
    run = symbol == previous ? run + 1 : 1;
    previous = symbol;
    if (run <= longest_shape_run) shape += symbol;
  }
  return shape;
}

std::string_view first_part(std::string_view word) {
  std::string_view rest = word;
  const std::string_view part = take_part(rest);
  return part.empty() ? word : part;
}

std::string_view last_part(std::string_view word) {
  std::string_view last = word;
  while (!word.empty()) {
    if (const std::string_view part = take_part(word); !part.empty()) last = part;
  }
  return last;
}

}  // namespace tagger
