#include <algorithm>
#include <vector>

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

void append_probability_names(std::string& out, Guesses guesses, char separator) {
  const std::string_view kind = column_name(guesses.column());
  out += fmt::format("{}{}_probability", separator, kind);
  for (std::size_t rank = 1; rank < guesses.per_word(); ++rank) {
    out += fmt::format("{0}{1}_runner_up_{2}{0}{1}_probability_{2}", separator, kind, rank);
  }
}

void append_copied_rows(std::string& out, const Sentence& sentence, Tagging tagging,
                        const OutputOptions& options) {
  const char separator = sentence.frame().separator;
  std::size_t copied = 0;
  const auto copy_until = [&](std::size_t end) {
    out.append(sentence.text(), copied, end - copied);
    copied = end;
  };
  if (const auto header = sentence.frame().header; header && options.probabilities) {
    copy_until(header->end());
    for (const Guesses& guesses : tagging) append_probability_names(out, guesses, separator);
  }
  std::vector<Guesses> from_the_left(tagging.begin(), tagging.end());
  std::ranges::sort(from_the_left, {}, [&](const Guesses& guesses) {
    return sentence.empty() ? 0 : sentence.tag_field(0, guesses.column()).offset;
  });
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    for (const Guesses& guesses : from_the_left) {
      const Sentence::Field tag = sentence.tag_field(word, guesses.column());
      copy_until(tag.offset);
      append_tag(out, guesses.tag(word), separator);
      copied += tag.size;
    }
    if (!options.probabilities) continue;
    copy_until(sentence.misc_field(word).offset);
    for (const Guesses& guesses : tagging) append_probabilities(out, guesses[word], separator);
  }
  copy_until(sentence.text().size());
}

void append_new_rows(std::string& out, const Sentence& sentence, Tagging tagging,
                     const OutputOptions& options) {
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    out.append(checked_form(sentence, word));
    for (const Guesses& guesses : tagging) out.append("\t").append(guesses.tag(word));
    for (const Guesses& guesses : tagging) {
      if (options.probabilities) append_probabilities(out, guesses[word], '\t');
    }
    out.push_back('\n');
  }
  out.push_back('\n');
}

}  // namespace

void append_columns(std::string& out, const Sentence& sentence, Tagging tagging,
                    const OutputOptions& options) {
  if (sentence.format() == InputFormat::columns) {
    append_copied_rows(out, sentence, tagging, options);
  } else if (!sentence.empty()) {
    append_new_rows(out, sentence, tagging, options);
  }
}

}  // namespace autodiff::text
