#include "text/table_layout.hpp"

#include <algorithm>
#include <set>

#include "text/fields.hpp"

namespace autodiff::text {
namespace {

using Values = std::vector<std::string>;

/// How the numbers in a column go on from row to row.
struct Counting {
  explicit Counting(const Values& cells) {
    std::optional<std::size_t> last;
    for (const std::string& cell : cells) {
      const std::optional<std::size_t> number = parse_whole(cell);
      if (!number) continue;
      if (last)
        ++(*number == *last + 1 ? steps : *number <= 1 && *number < *last ? restarts : others);
      last = number;
    }
  }

  [[nodiscard]] bool counts() const { return steps > 2 * others; }

  std::size_t steps = 0, restarts = 0, others = 0;
};

/// The number of sentences that a column would make. 0 if one of its values comes back.
std::size_t runs_in(const Values& cells) {
  std::set<std::string_view> seen;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (cells[row].empty() || (row > 0 && cells[row] == cells[row - 1])) continue;
    if (!seen.insert(cells[row]).second) return 0;
  }
  return seen.size();
}

std::string_view separator_name(char separator) {
  return separator == '\t'  ? "tabs"
         : separator == ' ' ? "spaces"
         : separator == ',' ? "commas"
                            : "semicolons";
}

}  // namespace

TableLayout::TableLayout(const TableSample& sample, const InputOptions& options)
    : dialect(sample.dialect),
      title_end(sample.title_end),
      has_header(sample.has_header),
      least_columns(dialect.columns) {
  if (sample.is_too_wide) {
    fail<ValueError>("the row has more than the limit of {} columns", TableSample::max_columns);
  }
  if (sample.columns.empty()) {
    choice = ColumnChoice(std::array{NamedColumn{}}, {.columns = options.columns});
    return;
  }
  choice = ColumnChoice(sample.columns, options);
  find_numbering(sample, options);

  // Editors strip the separators before empty cells.
  if (has_header) {
    least_columns = 1 + std::max({choice.word, choice.main().value_or(0), sentences.value_or(0)});
  }
  const ColumnProfile& last = choice.columns[least_columns - 1];
  const bool may_be_empty = last.is_blank() || (last.kind == Column::ner && !last.has_outside);
  if (may_be_empty && least_columns - 1 != choice.word) --least_columns;
}

void TableLayout::find_numbering(const TableSample& sample, const InputOptions& options) {
  if (!options.sentence_column.empty()) sentences = choice.find(options.sentence_column);
  std::optional<std::size_t> grouping;
  for (const ColumnProfile& column : choice.columns) {
    const std::size_t at = column.index;
    if (at == choice.word || at == choice.main() || column.kind || column.is_blank()) continue;
    if (column.role == Role::sentences && !sentences) sentences = at;
    const bool may_number =
        has_header ? column.role == Role::unknown || column.role == Role::other : at < choice.word;
    if (at == sentences || !may_number || !column.are_ids) continue;

    const Values& cells = sample.columns[at].cells;
    const Counting counting(cells);
    const std::size_t runs = runs_in(cells);
    const bool may_group =
        !cells[0].empty() && (column.role == Role::unknown || is_named(column.name, "id"));
    if (may_group && runs > sample.after_blanks.size() + 1 && runs < cells.size()) {
      grouping = at;
    } else if (column.are_numbers && (counting.counts() || at == 0) &&
               (!ids || counting.restarts > 0)) {
      ids = at;
      // Where IDs start again for each sentence, a blank row across which they go on is a stray
      // one.
      const auto goes_on = [&](std::size_t row) { return parse_whole(cells[row]) > 1U; };
      blank_ends_sentence =
          counting.restarts == 0 || std::ranges::none_of(sample.after_blanks, goes_on);
    }
  }
  if (!sentences) sentences = grouping;
  if (sentences) blank_ends_sentence = false;
}

std::string TableLayout::summary(const InputOptions& options) const {
  return fmt::format("a table with {}{}; {}{}",
                     dialect.columns == 1 ? "one column" : separator_name(dialect.separator),
                     has_header      ? fmt::format(" and a header on line {}", title_end)
                     : title_end > 0 ? fmt::format(" below line {}", title_end)
                                     : "",
                     choice.summary(options),
                     sentences ? ", sentences by " + choice.columns[*sentences].called() : "");
}

bool is_surely_a_table(const TableSample& sample, const InputOptions& options) {
  if (sample.columns.size() < 2 || sample.rows + (sample.has_header ? 1 : 0) < 2) return false;
  std::vector<ColumnProfile> profiles;
  profiles.reserve(sample.columns.size());
  for (const NamedColumn& column : sample.columns)
    profiles.emplace_back(column, profiles.size(), options);
  const auto has_words = [](const ColumnProfile& column) { return column.role == Role::words; };
  if (sample.dialect.separator != ' ' && std::ranges::any_of(profiles, has_words)) return true;
  const ColumnProfile& last = profiles.back();
  const bool rows_stop_short = last.kind == Column::ner && !last.has_outside && last.filled > 1;
  if (10 * sample.misfits > sample.rows && !rows_stop_short) return false;
  if (std::ranges::any_of(profiles, &ColumnProfile::are_sentences)) return false;
  // Tags of a set that is not known: after a tab, or in many rows, they are few or in capitals.
  const auto is_in_capitals = [](const std::string& cell) {
    return std::ranges::none_of(cell, is_lower) && cell.find(' ') == std::string::npos;
  };
  const bool are_capitals = std::ranges::all_of(sample.columns.back().cells, is_in_capitals);
  const bool are_few = last.repeats() && last.distinct > 2;
  const bool ends_with_tags = sample.dialect.separator == '\t'
                                  ? are_capitals || are_few
                                  : are_capitals && are_few && !sample.after_blanks.empty();
  return ends_with_tags ||
         std::ranges::any_of(std::span(profiles).subspan(1), &ColumnProfile::shows_tags) ||
         (profiles[0].shows_tags() && std::ranges::all_of(sample.columns[0].cells, is_entity_tag));
}

}  // namespace autodiff::text
