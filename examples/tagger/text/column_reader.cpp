#include "tagger/text/column_reader.hpp"

#include <fmt/core.h>

#include <autodiff/core/error.hpp>
#include <utility>

#include "tagger/text/printable.hpp"

namespace tagger {

ColumnReader::ColumnReader(LineReader lines, const InputOptions& options)
    : lines_(std::move(lines)), options_(options) {
  if (options.word_column > 0 && options.word_column == options.tag_column) {
    throw autodiff::ValueError(
        fmt::format("the words and the tags cannot both be in column {}", options.word_column));
  }
}

bool ColumnReader::read(Sentence& sentence) {
  if (!std::exchange(has_layout_, true)) layout_ = ColumnLayout::guess(lines_, options_);
  SentenceBuilder builder(sentence, format(), lines_);
  while (const auto line = lines_.next()) {
    if (is_blank(*line)) {
      if (builder.has_lines()) break;
      continue;
    }
    layout_.split(*line, fields_);
    if (layout_.is_remark(*line, fields_)) {
      builder.add_line(*line, lines_.line_number());
    } else {
      add_row(*line, builder);
    }
  }
  return builder.has_lines();
}

void ColumnReader::add_row(std::string_view line, SentenceBuilder& sentence) {
  if (!layout_.fits(fields_)) {
    lines_.fail(fmt::format("expected {} {}, as in the first sentence, but found {} in {}",
                            layout_.columns,
                            layout_.columns == 1 ? "column"
                            : layout_.has_tabs   ? "tab-separated columns"
                                                 : "columns",
                            fields_.size(), in_quotes(line)));
  }
  if (layout_.has_ids && options_.word_column == 0) check_id(sentence.words() == 0);
  if (fields_[layout_.word].empty()) lines_.fail("the word is empty");

  line = spanning(line, fields_[layout_.own_columns - 1]);
  if (!layout_.tag) {
    const bool has_tabs = layout_.has_tabs || layout_.columns == 1;
    line = widened_.assign(line).append(has_tabs ? "\t" : " ").append(no_tag);
    layout_.split(line, fields_);
  }
  sentence.add_line(line, lines_.line_number());
  const std::string_view form = fields_[layout_.word];
  sentence.add_word({.form = is_blank(form) ? form : trimmed(form),
                     .tag = trimmed(fields_[layout_.tag.value_or(layout_.own_columns)])});
}

// That the first column holds IDs was a guess, which a wrong one must not outlive.
void ColumnReader::check_id(bool is_first) {
  const std::optional<std::size_t> id = parse_number(trimmed(fields_.front()));
  if (!id) {
    lines_.fail(fmt::format(
        "expected an ID, as in the first sentence, but found {}; name the words' column with "
        "--word-column",
        in_quotes(fields_.front())));
  }
  if (!is_first && *id != last_id_ + 1) {
    lines_.fail(fmt::format("expected the ID {}, found {}{}", last_id_ + 1, *id,
                            *id <= 1 ? "; is a blank line missing between sentences?" : ""));
  }
  last_id_ = *id;
}

}  // namespace tagger
