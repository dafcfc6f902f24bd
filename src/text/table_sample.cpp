#include "text/table_sample.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "text/fields.hpp"
#include "text/table_header.hpp"

namespace autodiff::text {
namespace {

constexpr std::size_t max_sample_lines = 2000;

// The count that most rows have, so that an error will name the odd one.
std::size_t usual_width(SampleRows rows) {
  std::map<std::size_t, std::ptrdiff_t> rows_with;
  for (const SampleRow& row : rows) {
    const auto [entry, is_new] = rows_with.try_emplace(row.filled);
    if (is_new)
      entry->second =
          std::ranges::count_if(rows, [&](auto& other) { return other.fits(row.filled); });
  }
  std::size_t width = 1;
  std::ptrdiff_t most = 0;
  for (const auto& [count, fitting] : rows_with) {
    if (fitting >= most) std::tie(width, most) = std::pair(count, fitting);
  }
  // Where only entities have a tag, the other rows may stop short. Or all tags may be empty.
  const auto is_longer = [&](const SampleRow& row) { return row.filled == width + 1; };
  const auto is_short_or_marked = [&](const SampleRow& row) {
    return !is_longer(row) || EntityTag(row.cells[width]).is_marked();
  };
  const auto has_two = [](const SampleRow& row) { return row.cells.size() > 1; };
  const bool has_one_more = std::ranges::any_of(rows, is_longer)
                                ? std::ranges::all_of(rows, is_short_or_marked)
                                : width == 1 && !rows.empty() && std::ranges::all_of(rows, has_two);
  return width + (has_one_more ? 1 : 0);
}

/// Also notes in `sample` what shows on the way, as that a quote was a word.
std::vector<SampleRow> split_rows(const std::vector<std::string>& start, TableSample& sample) {
  std::vector<SampleRow> rows;
  const Dialect dialect = sample.dialect;
  std::size_t next = 0;
  const Row::NextLine next_line = [&]() -> std::optional<std::string_view> {
    if (next == start.size()) return std::nullopt;
    return start[next++];
  };
  bool follows_blank = false;
  for (Row row; next < start.size();) {
    const std::string_view line = start[next++];
    const auto line_number = static_cast<std::int64_t>(next);
    if (line_number == 1 && line.starts_with("sep=")) sample.title_end = 1;  // for Excel
    if (line_number == sample.title_end || is_comment(line, dialect.separator) ||
        is_document_start(line))
      continue;
    row.read(line, dialect, next_line);
    if (row.has_bare_quote && !is_csv(dialect.separator) && !line.starts_with('#'))
      sample.dialect.has_quoting = false;
    if (row.cells.size() > TableSample::max_columns) {
      sample.is_too_wide = true;
      sample.first_line = line_number;
      return {};
    }
    if (!row.is_blank()) {
      rows.push_back({{}, row.cells.filled(), line_number, follows_blank});
      for (const Cell& cell : row.cells) rows.back().cells.emplace_back(cell.value);
    }
    follows_blank = row.is_blank();
  }
  return dialect.has_quoting == sample.dialect.has_quoting ? rows : split_rows(start, sample);
}

// Lines that start with '#' may be comments, and so say nothing unless they are all there is.
void drop_remarks(std::vector<SampleRow>& rows, char separator, const InputOptions& options) {
  const auto is_remark = [&](const SampleRow& row) {
    const bool is_header = separator != ' ' && row.cells[0] == "#" && names_in(row, options) > 1;
    return row.cells[0].starts_with('#') && !is_header;
  };
  if (!std::ranges::all_of(rows, is_remark)) std::erase_if(rows, is_remark);
}

void add_row(const SampleRow& row, TableSample& sample) {
  const std::size_t width = sample.columns.size();
  sample.misfits += row.fits(width) ? 0 : 1;
  if (row.filled > width || (!sample.has_header && row.cells.size() + 1 < width)) return;
  if (row.follows_blank && sample.rows > 0) sample.after_blanks.push_back(sample.rows);
  ++sample.rows;
  for (std::size_t column = 0; column < width; ++column) {
    sample.columns[column].cells.push_back(column < row.filled ? row.cells[column] : "");
  }
}

TableSample read_with(char separator, const std::vector<std::string>& start,
                      const InputOptions& options) {
  TableSample sample{.dialect = {separator}};
  std::vector<SampleRow> all = split_rows(start, sample);
  drop_remarks(all, separator, options);
  SampleRows rows = all;
  std::size_t& width = sample.dialect.columns = usual_width(rows);
  if (rows.empty()) return sample;

  std::vector<std::string> names;
  if (const auto header = find_header(rows, width, separator, options)) {
    const SampleRow& top = rows[*header];
    rows = rows.subspan(*header + 1);
    names = top.cells;
    width = std::max(top.filled, std::min(usual_width(rows), names.size()));
    sample.has_header = true;
    sample.first_line = sample.title_end = top.line;
  } else {
    if (starts_with_title(rows, width, separator)) {
      sample.title_end = rows[0].line;
      rows = rows.subspan(1);
    }
    sample.first_line = rows[0].line;
  }
  names.resize(width);
  for (std::string& name : names) sample.columns.push_back({std::move(name)});
  for (const SampleRow& row : rows) add_row(row, sample);
  return sample;
}

bool has_known_tags(const TableSample& sample, const InputOptions& options) {
  return std::ranges::any_of(sample.columns, [&](const NamedColumn& column) {
    return ColumnProfile(column, 0, options).shows_tags();
  });
}

}  // namespace

std::vector<std::string> first_lines(LineReader& lines, const InputOptions& options,
                                     std::size_t enough_bytes) {
  std::vector<std::string> start;
  std::size_t bytes = 0, sentences = 0;
  bool is_in_sentence = false;
  lines.peek([&](std::string_view line) {
    start.emplace_back(line);
    bytes += line.size();
    const bool is_break = line.find_first_not_of(" \t,;") == std::string_view::npos;
    const bool is_object = line.starts_with("{\"");
    const bool is_prose = line.find('\t') == npos && line.find(' ') != npos &&
                          line.rfind(' ') + 2 < line.size() && ends_with_full_stop(line) &&
                          !line.starts_with("# ");
    sentences += is_object || is_prose || (is_break && is_in_sentence) ? 1 : 0;
    is_in_sentence = !is_break && !is_object && !is_document_start(line);
    return sentences < options.sentences_ahead && start.size() < max_sample_lines &&
           bytes < enough_bytes;
  });
  return start;
}

TableSample TableSample::take(const std::vector<std::string>& start, const InputOptions& options,
                              bool is_called_csv) {
  if (options.separator) return read_with(*options.separator, start, options);
  std::optional<TableSample> plausible;
  for (const char separator : {'\t', ';', ',', ' '}) {
    TableSample sample = read_with(separator, start, options);
    if (sample.is_too_wide && separator == '\t') return sample;
    if (sample.columns.size() < 2) continue;
    const bool most_fit = 2 * sample.misfits < std::max<std::size_t>(sample.rows, 1);
    if (sample.has_header || (separator == '\t' && most_fit) || has_known_tags(sample, options))
      return sample;
    // Tags such as "V;PST" are commoner than CSV under another name.
    if (!plausible || (separator == ' ' && most_fit && !is_called_csv))
      plausible = std::move(sample);
  }
  return plausible ? std::move(*plausible) : read_with(is_called_csv ? ',' : ' ', start, options);
}

}  // namespace autodiff::text
