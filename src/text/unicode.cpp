#include "text/unicode.hpp"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <array>

#include "text/errors.hpp"
#include "text/fields.hpp"
#include "text/spaces.hpp"
#include "text/utf8.hpp"

namespace autodiff::text {
namespace {

void check_icu(UErrorCode status) {
  if (U_FAILURE(status)) throw Error(std::string("ICU: ") + u_errorName(status));
}

using CaseMapping = void(const char*, std::uint32_t, icu::StringPiece, icu::ByteSink&, icu::Edits*,
                         UErrorCode&);

std::string with_case(CaseMapping* map, std::string_view text) {
  std::string result;
  constexpr const char* no_locale = "";
  UErrorCode status = U_ZERO_ERROR;
  icu::StringByteSink sink(&result);
  map(no_locale, 0, text, sink, nullptr, status);
  check_icu(status);
  return result;
}

}  // namespace

void check_combining_marks(std::string_view text) {
  constexpr std::size_t most = 1'000;
  if (text.size() <= 2 * most || is_ascii(text)) return;
  for (std::size_t position = 0, marks = 0; position < text.size();) {
    const int code = next_code_point(text, position);
    marks = (U_GET_GC_MASK(code) & U_GC_M_MASK) != 0 ? marks + 1 : 0;
    if (marks > most)
      fail<ValueError>("there are more than the limit of {} combining marks in a row", most);
  }
}

std::string normalized(std::string_view text, NormalForm form) {
  if (is_ascii(text)) return std::string(text);
  check_combining_marks(text);
  using icu::Normalizer2;
  constexpr std::array instances{&Normalizer2::getNFCInstance, &Normalizer2::getNFDInstance,
                                 &Normalizer2::getNFKCInstance, &Normalizer2::getNFKDInstance};
  UErrorCode status = U_ZERO_ERROR;
  const Normalizer2* normalizer = instances[static_cast<std::size_t>(form)](status);
  check_icu(status);
  std::string result;
  icu::StringByteSink sink(&result);
  normalizer->normalizeUTF8(0, text, sink, nullptr, status);
  check_icu(status);
  return result;
}

std::string to_lower(std::string_view text) {
  return is_ascii(text) ? ascii_lower(text) : with_case(icu::CaseMap::utf8ToLower, text);
}

std::string to_upper(std::string_view text) { return with_case(icu::CaseMap::utf8ToUpper, text); }

char32_t to_plain(char32_t code) {
  if ((code >= U'‘' && code <= U'‛') || code == U'ʼ') return U'\'';
  if (code >= U'“' && code <= U'‟') return U'"';
  return is_no_break_space(static_cast<int>(code)) ? U' ' : code;
}

std::string to_plain(std::string text) {
  if (is_ascii(text)) return text;
  std::u32string codes = to_utf32(text);
  for (char32_t& code : codes) code = to_plain(code);
  return to_utf8(codes);
}

}  // namespace autodiff::text
