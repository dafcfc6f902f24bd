#include "text/word_vectors.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "text/printable.hpp"

namespace autodiff::text {
namespace {

constexpr std::string_view binary_hint = "; if the vectors are binary, save them as text";

// What is too large for a float comes back infinite.
std::optional<float> parse_value(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const char* end = text.data() + text.size();
  float value = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (stop != end || error == std::errc::invalid_argument) return std::nullopt;
  if (error == std::errc()) return value;
  double wide = 1;
  std::from_chars(text.data(), end, wide);
  return std::abs(wide) < 1 ? 0 : std::numeric_limits<float>::infinity();
}

// Not "nan" or "infinity", which are words too.
bool is_finite_number(std::string_view text) {
  const std::optional<float> value = parse_value(text);
  return value && std::isfinite(*value);
}

bool has_control_bytes(std::string_view line) {
  return std::ranges::any_of(line, [](unsigned char c) { return c < '\t'; });
}

}  // namespace

WordVectorReader::WordVectorReader(LineReader lines) : lines_(std::move(lines)) {
  try {
    lines_.peek([&](std::string_view line) {
      if (is_blank(line)) return true;
      if (has_control_bytes(line)) lines_.fail("this is not text");
      if (header_line_ > 0) return false;
      learn_width(line);
      return header_line_ > 0;
    });
  } catch (const FileError& error) {
    // A binary word2vec file shows here: its first vector is almost never valid text.
    const std::string message = error.what();
    const bool is_about_bytes =
        message.find(": invalid UTF-8") != std::string::npos || message.ends_with("not text");
    if (!is_about_bytes) throw;
    throw FileError(message + std::string(binary_hint));
  }
  if (width_ == 0) throw FileError(name() + ": the file has no vectors");
}

void WordVectorReader::learn_width(std::string_view first_line) {
  split_at_blanks(first_line, fields_);
  const std::optional<std::size_t> words = parse_number(fields_.front());
  const std::optional<std::size_t> width = parse_number(fields_.back());
  if (fields_.size() == 2 && words && width) {
    header_line_ = lines_.line_number();
    promised_words_ = *words;
    width_ = *width;
  } else {
    // The word may hold spaces, so its numbers start at the first field that is one.
    width_ = fields_.end() - std::find_if(fields_.begin() + 1, fields_.end(), parse_value);
  }
  if (width_ == 0) {
    lines_.fail("expected a word and its numbers, or a count and a width, but found {}",
                in_quotes(first_line));
  }
  if (width_ > max_width) {
    lines_.fail("the width {} is over the limit of {}", width_, max_width);
  }
  if (promised_words_ > max_words) {
    lines_.fail("{} words are over the limit of {}", promised_words_, max_words);
  }
}

bool WordVectorReader::read(std::string_view& word, std::span<float> values) {
  if (values.size() != width_) {
    fail<ValueError>("room for {} numbers, not {}", values.size(), width_);
  }
  while (const std::optional<std::string_view> line = lines_.next()) {
    if (is_blank(*line) || lines_.line_number() == header_line_) continue;
    if (++words_ > promised_words_) {
      lines_.fail("more words than the {} {}", promised_words_,
                  header_line_ > 0 ? "that the first line gives" : "that are allowed");
    }
    word = parse_vector(*line, values);
    return true;
  }
  if (header_line_ > 0 && words_ < promised_words_) {
    lines_.fail("the file ends after {} of its {} words; is it cut short?", words_,
                promised_words_);
  }
  return false;
}

// Returns the word, which is all before the numbers: GloVe has some with spaces, such as ". . .".
std::string_view WordVectorReader::parse_vector(std::string_view line, std::span<float> values) {
  split_at_blanks(line, fields_);
  const std::size_t first = fields_.size() - std::min(width_, fields_.size());
  if (first == 0 || (first > 1 && is_finite_number(fields_[first - 1]))) {
    lines_.fail("expected {} numbers after the word {}, found {}", width_,
                in_quotes(fields_.front()), fields_.size() - 1);
  }
  for (std::size_t i = 0; i < width_; ++i) {
    const std::optional<float> value = parse_value(fields_[first + i]);
    if (!value || !std::isfinite(*value)) {
      lines_.fail("{} is not a finite number", in_quotes(fields_[first + i]));
    }
    values[i] = *value;
  }
  return spanning(fields_.front(), fields_[first - 1]);
}

}  // namespace autodiff::text
