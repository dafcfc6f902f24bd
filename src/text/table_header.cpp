#include "text/table_header.hpp"

#include <algorithm>

#include "text/cells.hpp"
#include "text/column_profile.hpp"
#include "text/fields.hpp"

namespace autodiff::text {
namespace {

constexpr std::size_t max_title_rows = 20;

// "POS" is a name too.
bool is_known_tag(std::string_view cell) {
  return is_entity_tag(cell) || is_universal(cell) || (is_penn(cell) && cell != "POS");
}

bool has_known_tag(const SampleRow& row) { return std::ranges::any_of(row.cells, is_known_tag); }

bool is_name(const std::string& cell, const InputOptions& options) {
  return role_of(cell) != Role::unknown || is_named(cell, options.word_column) ||
         is_named(cell, options.tag_column);
}

std::vector<std::string> cells_below(const SampleRow& top, SampleRows rows, std::size_t column) {
  std::vector<std::string> cells;
  for (const SampleRow& row : rows) {
    if (column < row.filled && row.cells != top.cells) cells.push_back(row.cells[column]);
  }
  return cells;
}

// Like "Etikett" above "O" and "B-PER", but not "Noun" above "VERB", or "person" above "O".
bool names_known_tags(std::string name, const std::vector<std::string>& cells) {
  if (name.size() < 3 || std::ranges::none_of(name, is_lower)) return false;
  std::ranges::transform(name, name.begin(), ascii_upper);
  const auto is_telling = [](const std::string& cell) {
    return is_known_tag(cell) && !is_outside(cell);
  };
  return !is_known_tag(name) && cells.size() > 1 && std::ranges::any_of(cells, is_telling) &&
         tag_set_of(cells) != TagSet::unknown;
}

/// How sure it is that a row is a header: the number of its names, or 0. A single name may as well
/// be a word, so it counts only in the first row, if the other cells cannot pass for tags.
std::ptrdiff_t header_score(const SampleRow& row, SampleRows below, bool is_first,
                            const InputOptions& options) {
  bool stands_above_tags = false, has_capitals = false;
  for (std::size_t column = 0; column < row.filled; ++column) {
    const std::string& cell = row.cells[column];
    if (cell.empty() || role_of(cell) == Role::words || role_of(cell) == Role::text) continue;
    const std::vector<std::string> cells = cells_below(row, below, column);
    // As tags do. But a column of parts of speech may have "POS", and an ID or a word any value.
    const bool recurs =
        50 * std::ranges::count(cells, cell) > std::ssize(cells) && cells.size() > 1;
    if (recurs && tag_set_of(cells) != TagSet::penn) return 0;
    stands_above_tags = stands_above_tags || names_known_tags(cell, cells);
    has_capitals = has_capitals || (!is_name(cell, options) &&
                                    (cell.size() < 2 || std::ranges::none_of(cell, is_lower)));
  }
  const std::ptrdiff_t names = names_in(row, options);
  if (names > 1) return names;
  const bool may_be = is_first && !below.empty() && below[0].filled <= row.cells.size();
  return may_be && (stands_above_tags || (names == 1 && !has_capitals)) ? 1 : 0;
}

}  // namespace

std::ptrdiff_t names_in(const SampleRow& row, const InputOptions& options) {
  return std::ranges::count_if(row.cells, [&](auto& cell) { return is_name(cell, options); });
}

std::optional<std::size_t> find_header(SampleRows rows, std::size_t width, char separator,
                                       const InputOptions& options) {
  if (options.has_header == false) return std::nullopt;
  std::optional<std::size_t> header, first;
  std::ptrdiff_t best = 0;
  for (std::size_t at = 0; at < std::min(rows.size(), max_title_rows); ++at) {
    const SampleRow& row = rows[at];
    if (!first && (row.filled == width || (row.filled > width && separator != ' '))) first = at;
    if (has_known_tag(row)) break;
    // A list of words has a header only in CSV.
    if (row.filled < width || (row.filled == 1 && !is_csv(separator))) continue;
    const std::ptrdiff_t score = header_score(row, rows.subspan(at + 1), first == at, options);
    if (score > best) header = at;
    best = std::max(best, score);
  }
  return header || !options.has_header ? header : first;
}

// It is a line of several words, alone above a blank one.
bool starts_with_title(SampleRows rows, std::size_t width, char separator) {
  if (width < 2 || rows.size() < 2 || !rows[1].follows_blank || has_known_tag(rows[0]))
    return false;
  if (separator == ' ') return rows[0].filled > width;
  return rows[0].filled == 1 && rows[0].cells[0].find(' ') != std::string::npos;
}

}  // namespace autodiff::text
