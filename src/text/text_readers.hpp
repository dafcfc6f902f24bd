#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "text/sentence_reader.hpp"
#include "text/text_splitter.hpp"

namespace autodiff::text {

/// Reads a sentence from each line, whose words are separated by white space. There are no
/// comments, and a blank line is a sentence of no words.
class TokenizedTextReader final : public SentenceReader {
 public:
  explicit TokenizedTextReader(LineReader lines) : lines_(std::move(lines)) {}

  bool read(Sentence& sentence) override;

  [[nodiscard]] const std::string& name() const override { return lines_.name(); }
  [[nodiscard]] InputFormat format() const override { return InputFormat::text; }

 private:
  LineReader lines_;
};

/// Reads running text. A sentence goes on over a line break, unless the line ends with a full stop
/// or the like, or a blank one follows.
class RawTextReader final : public SentenceReader {
 public:
  /// Text without punctuation is cut into sentences of this many words.
  static constexpr std::size_t longest_sentence = 1000;

  explicit RawTextReader(LineReader lines) : lines_(std::move(lines)) {}

  bool read(Sentence& sentence) override;

  [[nodiscard]] const std::string& name() const override { return lines_.name(); }
  [[nodiscard]] InputFormat format() const override { return InputFormat::raw; }

 private:
  LineReader lines_;
  TextSplitter splitter_;
  std::vector<TextSplitter::Word> words_;  // that the sentence has on one line
};

}  // namespace autodiff::text
