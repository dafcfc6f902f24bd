#include "tagger/model/features.hpp"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <autodiff/core/error.hpp>

#include "tagger/model/string_id.hpp"
#include "tagger/text/utf8.hpp"

namespace tagger {
namespace {

constexpr int suffix_length = 3;
constexpr int longest_shape_run = 4;
constexpr std::size_t longest_fast_word = 64;

void check(UErrorCode status) {
  if (U_FAILURE(status)) throw autodiff::Error(std::string("ICU: ") + u_errorName(status));
}

std::string to_lower(std::string_view word) {
  constexpr const char* no_locale = "";
  UErrorCode status = U_ZERO_ERROR;
  std::string result;
  icu::StringByteSink sink(&result);
  icu::CaseMap::utf8ToLower(no_locale, 0, word, sink, nullptr, status);
  check(status);
  return result;
}

std::string_view shape_symbol(UChar32 code, std::string_view itself) {
  if (u_isUUppercase(code)) return "X";
  if (u_isalpha(code)) return "x";
  const int numeric = u_getIntPropertyValue(code, UCHAR_NUMERIC_TYPE);
  return numeric == U_NT_DECIMAL || numeric == U_NT_DIGIT ? "d" : itself;
}

std::string shape_of(std::string_view word) {
  std::string shape;
  std::string_view previous;
  int run = 0;
  for (std::size_t position = 0; position < word.size();) {
    const std::size_t start = position;
    const UChar32 code = next_code_point(word, position);
    const std::string_view symbol = shape_symbol(code, word.substr(start, position - start));
    run = symbol == previous ? run + 1 : 1;
    previous = symbol;
    if (run <= longest_shape_run) shape += symbol;
  }
  return shape;
}

char ascii_shape_symbol(char c) {
  if (c >= 'A' && c <= 'Z') return 'X';
  if (c >= 'a' && c <= 'z') return 'x';
  return c >= '0' && c <= '9' ? 'd' : c;
}

// ASCII is in NFC already and has a byte for each code point, so it needs no ICU and no heap.
WordFeatures short_ascii_features(std::string_view word) {
  std::array<char, longest_fast_word> lower{};
  std::array<char, longest_fast_word> shape{};
  std::size_t shape_size = 0;
  int run = 0;
  for (std::size_t i = 0; i < word.size(); ++i) {
    const char symbol = ascii_shape_symbol(word[i]);
    lower[i] = symbol == 'X' ? static_cast<char>(word[i] - 'A' + 'a') : word[i];
    run = i > 0 && symbol == shape[shape_size - 1] ? run + 1 : 1;
    if (run <= longest_shape_run) shape[shape_size++] = symbol;
  }
  return {string_id({lower.data(), word.size()}), string_id(word.substr(0, 1)),
          string_id(last_code_points(word, suffix_length)), string_id({shape.data(), shape_size})};
}

}  // namespace

std::string to_nfc(std::string_view word) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfc = icu::Normalizer2::getNFCInstance(status);
  check(status);
  std::string result;
  icu::StringByteSink sink(&result);
  nfc->normalizeUTF8(0, word, sink, nullptr, status);
  check(status);
  return result;
}

std::array<std::string, feature_count> feature_strings(std::string_view word) {
  if (find_invalid_utf8(word) != std::string_view::npos) {
    throw autodiff::ValueError("a word is not valid UTF-8");
  }
  const std::string normal = to_nfc(word);
  return {to_lower(normal), std::string(first_code_points(normal, 1)),
          std::string(last_code_points(normal, suffix_length)), shape_of(normal)};
}

WordFeatures word_features(std::string_view word) {
  if (word.size() <= longest_fast_word && is_ascii(word)) return short_ascii_features(word);
  WordFeatures ids{};
  std::ranges::transform(feature_strings(word), ids.begin(), string_id);
  return ids;
}

}  // namespace tagger
