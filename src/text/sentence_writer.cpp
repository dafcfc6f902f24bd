#include "text/sentence_writer.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cmath>
#include <iterator>

#include "text/errors.hpp"
#include "text/output_formats.hpp"
#include "text/printable.hpp"

namespace autodiff::text {
namespace {

void check(const Sentence& sentence, Guesses guesses) {
  if (guesses.size() != sentence.size()) {
    fail<ValueError>("{} tags for a sentence of {} words", guesses.size(), sentence.size());
  }
  for (std::size_t word = 0; word < guesses.size(); ++word) {
    for (const Guess& guess : guesses[word]) {
      if (fits_in_field(guess.tag)) continue;
      throw ValueError("a tag is empty, or holds a tab or a line break");
    }
  }
}

}  // namespace

std::string_view checked_form(const Sentence& sentence, std::size_t word) {
  const std::string_view form = sentence.form(word);
  if (!fits_in_field(form)) {
    fail<ValueError>(
        "the word {} on line {} holds a tab or a line break, so it needs --output-format jsonl",
        in_quotes(form), sentence.line_number(word));
  }
  return form;
}

void append_probability(std::string& out, float probability) {
  if (!std::isfinite(probability)) throw ValueError("a probability is not a number");
  fmt::format_to(std::back_inserter(out), "{:.4f}", probability);
}

void append_tagged(std::string& out, const Sentence& sentence, Tagging tagging,
                   const OutputOptions& options) {
  for (const Guesses& each : tagging) check(sentence, each);
  const std::size_t size = out.size();
  try {
    switch (options.format) {
      case OutputFormat::conllu: return append_conllu(out, sentence, tagging, options);
      case OutputFormat::columns: return append_columns(out, sentence, tagging, options);
      case OutputFormat::jsonl:
      case OutputFormat::own_jsonl: return append_json_line(out, sentence, tagging, options);
    }
  } catch (...) {
    out.resize(size);
    throw;
  }
}

void SentenceWriter::write(const Sentence& sentence, Tagging tagging) {
  buffer_.clear();
  append_tagged(buffer_, sentence, tagging, options_);
  if (std::fwrite(buffer_.data(), 1, buffer_.size(), stream_) != buffer_.size())
    fail_with_errno(name_ + ": cannot write");
}

void SentenceWriter::flush() {
  if (std::fflush(stream_) != 0) fail_with_errno(name_ + ": cannot write");
}

}  // namespace autodiff::text
