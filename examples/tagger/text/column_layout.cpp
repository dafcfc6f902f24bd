#include "tagger/text/column_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tagger/text/tag_kinds.hpp"

namespace tagger {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t max_sample_rows = 200;

using Rows = std::vector<Fields>;

bool has_tab(std::string_view line) { return line.find('\t') != npos; }

// "# sent_id = 1" and "# newdoc" are comments in any layout.
bool is_metadata(std::string_view line) {
  if (!line.starts_with("# ")) return false;
  return line.find(" =", 2) < line.find('\t') || line == "# newdoc" || line == "# newpar";
}

bool may_be_comment(std::string_view line) { return line.starts_with("# ") && !has_tab(line); }

std::size_t filled_count(const Fields& fields) {
  std::size_t count = fields.size();
  while (count > 1 && is_blank(fields[count - 1])) --count;
  return count;
}

bool has_count(const Fields& fields, std::size_t count) {
  return filled_count(fields) <= count && count <= fields.size();
}

struct Sample {
  std::vector<std::string> lines;  // of the first sentence, without any that may be a comment
  std::int64_t line_number = 0;
};

Sample take_sample(LineReader& lines) {
  Sample sample;
  lines.peek([&](std::string_view line) {
    if (is_blank(line)) return sample.lines.empty();
    if (is_metadata(line) || may_be_comment(line) || is_document_start(line)) return true;
    if (sample.lines.empty()) sample.line_number = lines.line_number();
    sample.lines.emplace_back(line);
    return sample.lines.size() < max_sample_rows;
  });
  const auto has_hash = [](const std::string& line) { return line.starts_with('#'); };
  if (!std::ranges::all_of(sample.lines, has_hash)) std::erase_if(sample.lines, has_hash);
  return sample;
}

// The count that most rows have, so that an error will name the odd one.
std::size_t usual_count(const Rows& rows) {
  const auto rows_with = [&](std::size_t count) {
    return std::ranges::count_if(rows, [&](const Fields& row) { return has_count(row, count); });
  };
  const Fields& usual = *std::ranges::max_element(
      rows, {}, [&](const Fields& row) { return rows_with(filled_count(row)); });
  const std::size_t count = filled_count(usual);
  return count == 1 && rows_with(2) == std::ssize(rows) ? 2 : count;  // tags that are all empty
}

// `tag` adds a probability, and then a tag and a probability for each runner-up.
std::size_t count_before_probabilities(const Rows& rows, std::size_t columns) {
  std::size_t count = columns;
  for (std::size_t end = columns; end > 2; end -= 2) {
    const auto holds_one = [&](const Fields& row) { return is_probability(row[end - 1]); };
    if (!std::ranges::all_of(rows, holds_one)) break;
    count = end - 1;
  }
  return count;
}

// Not all need be in order, or even numbers: those that are not will be reported.
bool starts_with_ids(const Rows& rows) {
  const auto id_of = [](const Fields& row) { return parse_number(trimmed(row.front())); };
  const auto ids =
      std::ranges::count_if(rows, [&](const Fields& row) { return id_of(row).has_value(); });
  return id_of(rows.front()).value_or(2) <= 1 && 3 * ids > 2 * std::ssize(rows);
}

bool looks_like_a_word(std::string_view field) {
  const auto is_lower_or_foreign = [](unsigned char c) { return c >= 'a' && c != '|'; };
  return !is_entity_tag(field) && std::ranges::any_of(field, is_lower_or_foreign);
}

bool third_column_holds_lemmas(const Rows& rows) {
  const auto repeats_word = [](const Fields& row) {
    return looks_like_a_word(row[1]) && row[1] == row[2];
  };
  return 4 * std::ranges::count_if(rows, repeats_word) >= std::ssize(rows);
}

bool holds_entity_tags(const Rows& rows, std::size_t column) {
  const auto holds_one = [&](const Fields& row) { return is_entity_tag(trimmed(row[column])); };
  return rows.size() > 1 && std::ranges::all_of(rows, holds_one);
}

// Like "Paris,B-LOC", which would pass for one word.
bool is_comma_separated(const Fields& row) {
  const std::size_t mark = row[0].find_last_of(",;");
  return row.size() == 1 && mark != npos && is_entity_tag(row[0].substr(mark + 1));
}

// After IDs, the word and its tag come first. Without them, the tag comes last, as in CoNLL-2003.
void choose_columns(ColumnLayout& layout, const InputOptions& options) {
  const bool word_is_second = layout.has_ids || options.tag_column == 1;
  layout.word = options.word_column > 0 ? options.word_column - 1 : word_is_second ? 1 : 0;
  layout.tag = std::nullopt;
  if (options.tag_column > 0) {
    layout.tag = options.tag_column - 1;
  } else if (layout.word + 1 < layout.own_columns) {
    layout.tag = layout.has_ids ? layout.word + 1 : layout.own_columns - 1;
  }
}

}  // namespace

bool is_document_start(std::string_view line) {
  return line.starts_with('-') && line.substr(0, line.find_first_of(" \t")) == "-DOCSTART-";
}

bool is_probability(std::string_view field) {
  return field.size() == 6 && (field.starts_with("0.") || field.starts_with("1.")) &&
         field.find_first_not_of("0123456789", 2) == npos;
}

ColumnLayout ColumnLayout::guess(LineReader& lines, const InputOptions& options) {
  ColumnLayout layout;
  const Sample sample = take_sample(lines);
  if (sample.lines.empty()) return layout;
  layout.has_tabs = 2 * std::ranges::count_if(sample.lines, has_tab) >= std::ssize(sample.lines);

  Rows rows;
  for (const std::string& line : sample.lines) {
    layout.split(line, rows.emplace_back());
    if (rows.back().size() <= max_columns) continue;
    lines.fail_at(sample.line_number,
                  fmt::format("the sentence has more than the limit of {} columns", max_columns));
  }
  layout.columns = usual_count(rows);
  std::erase_if(rows, [&](const Fields& row) { return !has_count(row, layout.columns); });

  const std::size_t last_named = std::max(options.word_column, options.tag_column);
  layout.own_columns = count_before_probabilities(rows, layout.columns);
  if (last_named > layout.own_columns) layout.own_columns = layout.columns;

  // Of two columns, "1 NUM" is a word and its tag, but "1 The" an ID and a word.
  const auto word_follows = [](const Fields& row) { return looks_like_a_word(row[1]); };
  const bool first_is_taken = options.word_column == 1 || options.tag_column == 1 ||
                              (options.word_column == 0 && options.tag_column == 2);
  layout.has_ids =
      !first_is_taken && starts_with_ids(rows) &&
      (layout.own_columns > 2 || (layout.columns == 2 && std::ranges::any_of(rows, word_follows)));
  const bool tags_come_first = last_named == 0 && layout.own_columns == 2 &&
                               holds_entity_tags(rows, 0) && !holds_entity_tags(rows, 1);
  choose_columns(layout, tags_come_first ? InputOptions{.tag_column = 1} : options);

  if (const std::size_t last = std::max(layout.word + 1, last_named); last > layout.columns) {
    lines.fail_at(sample.line_number,
                  fmt::format("there is no column {}; the line has {}", last, layout.columns));
  }
  if (last_named == 0 && std::ranges::all_of(rows, is_comma_separated)) {
    lines.fail_at(sample.line_number, "the columns must be parted by tabs or spaces");
  }
  if (last_named == 0 && layout.has_ids && layout.own_columns > 3 &&
      third_column_holds_lemmas(rows)) {
    lines.fail_at(sample.line_number,
                  "the third column seems to hold lemmas; name the tags' with --tag-column");
  }
  return layout;
}

void ColumnLayout::split(std::string_view line, Fields& fields) const {
  if (has_tabs) {
    split_at('\t', line, fields);
  } else {
    split_at_blanks(line, fields);
  }
}

bool ColumnLayout::fits(const Fields& fields) const { return has_count(fields, columns); }

bool ColumnLayout::is_remark(std::string_view line, const Fields& fields) const {
  if (!line.starts_with('#')) return is_document_start(line);
  if (has_ids || is_metadata(line)) return true;
  return may_be_comment(line) &&
         !(fits(fields) && (own_columns == columns || is_probability(fields[own_columns])));
}

}  // namespace tagger
