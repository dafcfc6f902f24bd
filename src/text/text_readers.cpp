#include <exception>

#include "text/input_formats.hpp"
#include "text/printable.hpp"
#include "text/running_text.hpp"
#include "text/sentence_builder.hpp"
#include "text/spaces.hpp"
#include "text/unicode.hpp"

namespace autodiff::text {
namespace {

/// Reads a sentence from each line, whose words are separated by white space. There are no
/// comments, and a blank line is a sentence of no words.
class TokenizedTextReader final : public SentenceReader {
 public:
  explicit TokenizedTextReader(LineReader lines)
      : SentenceReader(std::move(lines), InputFormat::text) {}

  bool read(Sentence& sentence) override {
    SentenceBuilder builder(sentence, format(), &lines_);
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

class UntokenizedTextReader final : public SentenceReader {
 public:
  UntokenizedTextReader(LineReader lines, InputFormat format, const InputOptions& options)
      : SentenceReader(std::move(lines), format),
        text_(options.tokenizer != nullptr ? *options.tokenizer : unicode_rules(),
              options.file_number == 0
                  ? RunningText::Options{format}
                  : RunningText::Options{format, fmt::format("{}-", options.file_number),
                                         to_nfc(printable(name()))}),
        sentences_ahead_(options.sentences_ahead) {
    lines_.keep_later_byte_order_marks();  // as spaces, since offsets count them
  }

  bool read(Sentence& sentence) override try {
    while (!text_.has_sentence() && add_line()) {
      while (!text_.has_enough() && lines_.has_line_ready() && add_line()) {
      }
    }
    // Blank lines at the end of the input belong to its last sentence.
    const bool is_awaited = ++sentences_ % sentences_ahead_ == 0;
    while (!is_awaited && text_.has_sentence() && text_.may_be_last() && add_line()) {
    }
    if (fault_ && !text_.has_sentence()) std::rethrow_exception(fault_);
    return text_.take(sentence);
  } catch (const ValueError& error) {
    lines_.fail("{}", error.what());
  }

 private:
  // False at the end, or at a fault, which waits until the sentences before it have been read.
  bool add_line() try {
    if (fault_) return false;
    const std::optional<std::string_view> line = lines_.next();
    line ? text_.add_line(*line) : text_.finish();
    return line.has_value();
  } catch (const FileError&) {
    fault_ = std::current_exception();
    return false;
  }

  RunningText text_;
  std::exception_ptr fault_;
  std::size_t sentences_ahead_;
  std::size_t sentences_ = 0;
};

}  // namespace

std::unique_ptr<SentenceReader> open_tokenized_text(LineReader lines) {
  return std::make_unique<TokenizedTextReader>(std::move(lines));
}

std::unique_ptr<SentenceReader> open_untokenized_text(LineReader lines, InputFormat format,
                                                      const InputOptions& options) {
  return std::make_unique<UntokenizedTextReader>(std::move(lines), format, options);
}

}  // namespace autodiff::text
