

#include "text/cells.hpp"
#include "text/errors.hpp"
#include "text/fields.hpp"
#include "text/output_formats.hpp"
#include "text/printable.hpp"

namespace autodiff::text {
namespace {

void append_tag(std::string& out, std::string_view tag, char separator) {
  if (separator == ' ' && tag.find(' ') != npos) {
    fail<ValueError>("the tag {} holds a space, so the columns must be parted by tabs",
                     in_quotes(tag));
  }
  append_cell(out, tag, separator);
}

void append_probabilities(std::string& out, std::span<const Guess> guesses, char separator) {
  for (std::size_t rank = 0; rank < guesses.size(); ++rank) {
    if (rank > 0) append_tag(out += separator, guesses[rank].tag, separator);
    append_probability(out += separator, guesses[rank].probability);
  }
}

void append_probability_names(std::string& out, Guesses guesses, Column column, char separator) {
  const std::string_view kind = column_name(column);
  out += fmt::format("{}{}_probability", separator, kind);
  for (std::size_t rank = 1; rank < guesses.per_word(); ++rank) {
    out += fmt::format("{0}{1}_runner_up_{2}{0}{1}_probability_{2}", separator, kind, rank);
  }
}

void append_copied_rows(std::string& out, const Sentence& sentence, Guesses guesses,
                        const OutputOptions& options) {
  const char separator = sentence.frame().separator;
  std::size_t copied = 0;
  const auto copy_until = [&](std::size_t end) {
    out.append(sentence.text(), copied, end - copied);
    copied = end;
  };
  if (const auto header = sentence.frame().header; header && options.probabilities) {
    copy_until(header->offset + header->size);
    append_probability_names(out, guesses, options.column, separator);
  }
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    const Sentence::Field tag = sentence.tag_field(word, options.column);
    copy_until(tag.offset);
    append_tag(out, guesses.tag(word), separator);
    copied += tag.size;
    if (!options.probabilities) continue;
    copy_until(sentence.misc_field(word).offset);
    append_probabilities(out, guesses[word], separator);
  }
  copy_until(sentence.text().size());
}

void append_new_rows(std::string& out, const Sentence& sentence, Guesses guesses,
                     const OutputOptions& options) {
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    append_form(out, sentence, word);
    out.append("\t").append(guesses.tag(word));
    if (options.probabilities) append_probabilities(out, guesses[word], '\t');
    out.push_back('\n');
  }
  out.push_back('\n');
}

}  // namespace

void append_columns(std::string& out, const Sentence& sentence, Guesses guesses,
                    const OutputOptions& options) {
  if (sentence.format() == InputFormat::columns) {
    append_copied_rows(out, sentence, guesses, options);
  } else if (!sentence.empty()) {
    append_new_rows(out, sentence, guesses, options);
  }
}

}  // namespace autodiff::text
