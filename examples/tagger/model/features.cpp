#include "tagger/model/features.hpp"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <autodiff/core/error.hpp>

#include "tagger/model/spelling.hpp"
#include "tagger/model/string_id.hpp"
#include "tagger/text/utf8.hpp"

namespace tagger {
namespace {

constexpr int suffix_length = 3;
constexpr int longest_shape_run = 4;
constexpr std::size_t longest_fast_word = 64;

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
