#include "text/fields.hpp"
#include "text/input_formats.hpp"
#include "text/sentence_builder.hpp"
#include "text/spaces.hpp"
#include "text/text_splitter.hpp"

namespace autodiff::text {
namespace {

/// Reads a sentence from each line, whose words are separated by white space. There are no
/// comments, and a blank line is a sentence of no words.
class TokenizedTextReader final : public SentenceReader {
 public:
  explicit TokenizedTextReader(LineReader lines)
      : SentenceReader(std::move(lines), InputFormat::text) {}

  bool read(Sentence& sentence) override {
    SentenceBuilder builder(sentence, format(), lines_);
    std::optional<std::string_view> line = lines_.next();
    if (!line) return false;
    builder.add_line(*line, lines_.line_number());
    while (true) {
      const std::string_view form = take_unspaced(*line, KeepNoBreakSpaces::always);
      if (form.empty()) return true;
      builder.add_word({.form = form});
    }
  }
};

/// Reads running text. A sentence goes on over a line break, unless the line ends with a full stop
/// or the like, or a blank one follows.
class RawTextReader final : public SentenceReader {
 public:
  /// Text without punctuation is cut into sentences of this many words.
  static constexpr std::size_t longest_sentence = 1000;

  explicit RawTextReader(LineReader lines) : SentenceReader(std::move(lines), InputFormat::raw) {}

  bool read(Sentence& sentence) override {
    SentenceBuilder builder(sentence, format(), lines_);
    for (bool ended = false; !ended;) {
      if (splitter_.at_end()) {
        const std::optional<std::string_view> line = lines_.next();
        if (!line) break;
        splitter_.start(*line);
        ended = splitter_.at_end() && builder.has_lines();
        continue;
      }
      words_.clear();
      while (!ended && !splitter_.at_end()) {
        words_.push_back(splitter_.next());
        ended = words_.back().ends_sentence || builder.words() + words_.size() == longest_sentence;
      }
      builder.add_line(spanning(words_.front().form, words_.back().form), lines_.line_number());
      for (const TextSplitter::Word& word : words_) {
        builder.add_word({.form = word.form, .space_after = word.space_after});
      }
    }
    return builder.has_lines();
  }

 private:
  TextSplitter splitter_;
  std::vector<TextSplitter::Word> words_;  // that the sentence has on one line
};

}  // namespace

std::unique_ptr<SentenceReader> open_tokenized_text(LineReader lines) {
  return std::make_unique<TokenizedTextReader>(std::move(lines));
}

std::unique_ptr<SentenceReader> open_raw_text(LineReader lines) {
  return std::make_unique<RawTextReader>(std::move(lines));
}

}  // namespace autodiff::text
