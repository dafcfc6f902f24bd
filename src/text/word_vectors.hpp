#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "text/fields.hpp"
#include "text/line_reader.hpp"

namespace autodiff::text {

/// Reads word vectors in the text format of word2vec, fastText and GloVe: an optional line "COUNT
/// WIDTH", and then a word and its numbers on each line. Errors are FileErrors that read
/// "file:line: cause".
class WordVectorReader {
 public:
  static constexpr std::size_t max_width = 4096;
  static constexpr std::size_t max_words = 100'000'000;

  /// Reads as far as is needed to know the width.
  explicit WordVectorReader(LineReader lines);

  /// The numbers in each vector; at least 1.
  [[nodiscard]] std::size_t width() const { return width_; }

  /// Gives the next word, which lasts until the next call, and fills the width() `values` with
  /// finite numbers. False at the end, which is where a wrong COUNT shows. A word may come twice.
  bool read(std::string_view& word, std::span<float> values);

  [[nodiscard]] const std::string& name() const { return lines_.name(); }

 private:
  void learn_width(std::string_view first_line);
  std::string_view parse_vector(std::string_view line, std::span<float> values);

  LineReader lines_;
  std::size_t width_ = 0;
  std::int64_t header_line_ = 0;  // 0 if there is none
  std::size_t promised_words_ = max_words;
  std::size_t words_ = 0;
  Fields fields_;
};

}  // namespace autodiff::text
