#include <fmt/core.h>

#include <autodiff/core/error.hpp>

#include "tagger/text/output_formats.hpp"
#include "tagger/text/printable.hpp"

namespace tagger {
namespace {

constexpr std::size_t npos = std::string_view::npos;

void append_tag(std::string& out, std::string_view tag, char separator) {
  if (separator == ' ' && tag.find(' ') != npos) {
    throw autodiff::ValueError(fmt::format(
        "the tag {} holds a space, so the columns must be parted by tabs", in_quotes(tag)));
  }
  out.append(tag);
}

void append_probabilities(std::string& out, std::span<const Guess> guesses, char separator) {
  for (std::size_t rank = 0; rank < guesses.size(); ++rank) {
    if (rank > 0) append_tag(out += separator, guesses[rank].tag, separator);
    append_probability(out += separator, guesses[rank].probability);
  }
}

void append_copy(std::string& out, const Sentence& sentence, Guesses guesses,
                 const OutputOptions& options) {
  const std::string_view text = sentence.text();
  std::size_t copied = 0;
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    const Sentence::Field tag = sentence.tag_field(word, options.column);
    const std::size_t line_end = sentence.misc_field(word).offset;
    const std::size_t line_start = text.rfind('\n', line_end - 1) + 1;
    const bool has_tabs = text.substr(line_start, line_end - line_start).find('\t') != npos;
    const char separator = has_tabs ? '\t' : ' ';

    out.append(text, copied, tag.offset - copied);
    append_tag(out, guesses.tag(word), separator);
    copied = tag.offset + tag.size;
    if (!options.probabilities) continue;
    out.append(text, copied, line_end - copied);
    append_probabilities(out, guesses[word], separator);
    copied = line_end;
  }
  out.append(text, copied).push_back('\n');
}

void append_new(std::string& out, const Sentence& sentence, Guesses guesses,
                const OutputOptions& options) {
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    out.append(sentence.form(word)).append("\t").append(guesses.tag(word));
    if (options.probabilities) append_probabilities(out, guesses[word], '\t');
    out.push_back('\n');
  }
  out.push_back('\n');
}

}  // namespace

void append_columns(std::string& out, const Sentence& sentence, Guesses guesses,
                    const OutputOptions& options) {
  if (sentence.format() == InputFormat::columns) {
    append_copy(out, sentence, guesses, options);
  } else if (!sentence.empty()) {
    append_new(out, sentence, guesses, options);
  }
}

}  // namespace tagger
