#include "tagger/text/table_sample.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "tagger/text/fields.hpp"

namespace tagger {
namespace {

constexpr std::size_t max_sample_lines = 2000;
constexpr std::size_t max_sample_bytes = 1 << 20;
constexpr std::size_t max_title_rows = 20;

/// A row that is neither blank nor a comment.
struct Record {
  [[nodiscard]] bool fits(std::size_t columns) const {
    return filled <= columns && columns <= cells.size();
  }

  std::vector<std::string> cells;
  std::size_t filled;
  std::int64_t line;
  bool is_remark;  // if it does not fit
  bool precedes_blank = false;
};
using Records = std::span<const Record>;

bool is_known_tag(std::string_view cell) {
  return is_entity_tag(cell) || is_universal(cell) ||
         (is_penn(cell) && role_of(cell) == Role::unknown);
}

bool has_known_tag(const Record& record) { return std::ranges::any_of(record.cells, is_known_tag); }

std::vector<std::string> column_at(Records records, std::size_t column) {
  std::vector<std::string> cells;
  for (const Record& record : records)
    cells.push_back(column < record.cells.size() ? record.cells[column] : "");
  return cells;
}

// The count that most rows have, so that an error will name the odd one.
std::size_t usual_width(Records records) {
  std::map<std::size_t, std::ptrdiff_t> rows_with;
  for (const Record& record : records) {
    const auto [entry, is_new] = rows_with.try_emplace(record.filled);
    if (is_new)
      entry->second =
          std::ranges::count_if(records, [&](auto& other) { return other.fits(record.filled); });
  }
  std::size_t width = 1;
  std::ptrdiff_t most = 0;
  for (const auto& [count, rows] : rows_with) {
    if (rows >= most) std::tie(width, most) = std::pair(count, rows);
  }
  // Where only entities have a tag, the other rows may stop short. Or all tags may be empty.
  const auto is_longer = [&](const Record& record) { return record.filled == width + 1; };
  const auto is_short_or_marked = [&](const Record& record) {
    return !is_longer(record) || EntityTag(record.cells[width]).is_marked();
  };
  const auto has_two = [](const Record& record) { return record.cells.size() > 1; };
  const bool has_one_more =
      std::ranges::any_of(records, is_longer)
          ? std::ranges::all_of(records, is_short_or_marked)
          : width == 1 && !records.empty() && std::ranges::all_of(records, has_two);
  return width + (has_one_more ? 1 : 0);
}

class Reading {
 public:
  Reading(const std::vector<std::string>& start, char separator, const InputOptions& options)
      : options_(options) {
    sample_.dialect.separator = separator;
    if (!split(start) && !is_csv(separator)) {
      sample_.dialect.has_quoting = false;
      split(start);
    }
  }

  TableSample finish(bool may_name_one_column) && {
    Records data = records_;
    const std::size_t usual = usual_width(data);
    std::size_t width = usual;
    std::vector<std::string> names;
    if (const auto header = find_header(usual, may_name_one_column)) {
      names = data[*header].cells;
      sample_.has_header = true;
      sample_.first_line = sample_.title_end = data[*header].line;
      width = data[*header].filled;
      data = data.subspan(*header + 1);
      width = std::max(width, std::min(usual_width(data), names.size()));
    } else if (!data.empty()) {
      if (is_title(usual)) sample_.title_end = data[0].line, data = data.subspan(1);
      sample_.first_line = data[0].line;
      width = usual_width(data);
    }
    sample_.dialect.columns = width;
    if (records_.empty()) return std::move(sample_);
    names.resize(width);
    for (std::string& name : names) sample_.columns.push_back({std::move(name)});
    for (const Record& record : data) add(record, &record == &data.back());
    return std::move(sample_);
  }

 private:
  /// False if a quote had to be taken for text.
  bool split(const std::vector<std::string>& start) {
    records_.clear();
    bool is_sound = true;
    std::size_t next = 0;
    const Row::NextLine next_line = [&]() -> std::optional<std::string_view> {
      if (next == start.size()) return std::nullopt;
      return start[next++];
    };
    for (Row row; next < start.size();) {
      const std::string_view line = start[next++];
      const auto line_number = static_cast<std::int64_t>(next);
      if (is_comment(line, sample_.dialect.separator) || is_document_start(line)) continue;
      if (next == 1 && line.starts_with("sep=")) {  // for Excel
        sample_.title_end = 1;
        continue;
      }
      row.read(line, sample_.dialect, next_line);
      is_sound = is_sound && (!row.has_bare_quote || line.starts_with('#'));
      if (row.cells.size() > TableSample::max_columns) {
        sample_.is_too_wide = true;
        sample_.first_line = line_number;
        records_.clear();
        break;
      }
      if (!row.is_blank()) {
        Record& record = records_.emplace_back(
            Record{{}, row.cells.filled(), line_number, line.starts_with('#')});
        for (const Cell& cell : row.cells) record.cells.emplace_back(cell.value);
      } else if (!records_.empty()) {
        records_.back().precedes_blank = true;
      }
    }
    // Lines that start with '#' may be comments, and so say nothing unless they are all there is.
    const auto is_remark = [&](const Record& record) {
      return record.is_remark && names_in(record) < 2;
    };
    if (!std::ranges::all_of(records_, is_remark)) std::erase_if(records_, is_remark);
    return is_sound;
  }

  [[nodiscard]] std::ptrdiff_t names_in(const Record& record) const {
    if (record.is_remark && record.cells[0] != "#") return 0;
    if (record.is_remark && sample_.dialect.separator == ' ') return 0;
    return std::ranges::count_if(record.cells, [&](const std::string& cell) {
      return role_of(cell) != Role::unknown || is_named(cell, options_.word_column) ||
             is_named(cell, options_.tag_column);
    });
  }

  // A name that stands above known tags, and is none itself.
  [[nodiscard]] bool names_tags(const Record& record, Records below) const {
    for (std::size_t column = 0; column < record.filled; ++column) {
      const std::string& name = record.cells[column];
      const std::vector<std::string> cells = column_at(below, column);
      std::string upper = name;
      for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c;
      if (name.size() < 3 || !std::ranges::any_of(name, is_lower) || is_known_tag(upper)) continue;
      const auto known = std::ranges::count_if(cells, is_known_tag);
      const bool are_bare =
          std::ranges::any_of(cells, is_outside) &&
          !std::ranges::any_of(cells, [](auto& cell) { return EntityTag(cell).is_marked(); });
      if (known > 1 && !are_bare && tag_set_of(cells) != TagSet::unknown) return true;
    }
    return false;
  }

  // The header is the row with most known names, above any that has a known tag. One name may as
  // well be a word, so then the row must be the first of its width, and unlike those below it.
  [[nodiscard]] std::optional<std::size_t> find_header(std::size_t width,
                                                       bool may_name_one_column) const {
    if (options_.has_header == false) return std::nullopt;
    std::optional<std::size_t> header;
    std::ptrdiff_t most_names = 0;
    bool is_first_full = true;
    for (std::size_t at = 0; at < std::min(records_.size(), max_title_rows); ++at) {
      const Record& record = records_[at];
      const Records below = Records(records_).subspan(at + 1);
      const bool is_first =
          record.filled >= width &&
          std::exchange(is_first_full, record.filled > width && sample_.dialect.separator == ' ');
      if (options_.has_header && is_first && !header) header = at;
      if (has_known_tag(record)) break;
      const bool recurs = std::ranges::any_of(below, [&](const Record& other) {
        for (std::size_t c = 0; c < std::min(record.filled, other.filled); ++c) {
          if (record.cells[c] == other.cells[c] && role_of(record.cells[c]) == Role::unknown &&
              !record.cells[c].empty())
            return other.cells != record.cells;
        }
        return false;
      });
      std::ptrdiff_t names = names_in(record);
      if (names < 2 || record.filled < width) {
        const bool is_alone =
            record.filled == 1 && may_name_one_column && role_of(record.cells[0]) == Role::words;
        const bool stands_out = is_first && !recurs && !below.empty() && record.filled > 1 &&
                                below[0].filled <= record.cells.size() &&
                                ((names == 1 && std::ranges::all_of(record.cells, is_name_like)) ||
                                 names_tags(record, below));
        names = (is_first && is_alone) || stands_out ? 1 : 0;
      }
      if (names > most_names) header = at, most_names = names;
    }
    return header;
  }

  // Tags of a set that is not known are in capitals, as a rule.
  static bool is_name_like(const std::string& cell) {
    return cell.empty() || role_of(cell) != Role::unknown ||
           (cell.size() > 1 && std::ranges::any_of(cell, is_lower));
  }

  // Without a header, a title is a line of several words, alone above a blank one.
  [[nodiscard]] bool is_title(std::size_t width) const {
    const Record& first = records_[0];
    if (width < 2 || records_.size() < 2 || !first.precedes_blank || has_known_tag(first))
      return false;
    return sample_.dialect.separator == ' '
               ? first.filled > width
               : first.filled == 1 && first.cells[0].find(' ') != std::string::npos;
  }

  void add(const Record& record, bool is_last) {
    const std::size_t width = sample_.columns.size();
    sample_.blank_breaks += record.precedes_blank && !is_last ? 1 : 0;
    sample_.misfits += record.fits(width) ? 0 : 1;
    if (record.filled > width || (!sample_.has_header && record.cells.size() + 1 < width)) return;
    ++sample_.rows;
    for (std::size_t column = 0; column < width; ++column) {
      sample_.columns[column].cells.push_back(column < record.filled ? record.cells[column] : "");
    }
  }

  const InputOptions& options_;
  TableSample sample_;
  std::vector<Record> records_;
};

bool has_known_tags(const TableSample& sample, const InputOptions& options) {
  return std::ranges::any_of(sample.columns, [&](const NamedColumn& column) {
    return ColumnProfile(column, options).shows_tags();
  });
}

}  // namespace

std::vector<std::string> first_lines(LineReader& lines, const InputOptions& options) {
  std::vector<std::string> start;
  std::size_t bytes = 0, sentences = 0;
  bool is_in_sentence = false;
  lines.peek([&](std::string_view line) {
    start.emplace_back(line);
    bytes += line.size();
    const bool is_break = line.find_first_not_of(" \t,;") == std::string_view::npos &&
                          (is_blank(line) || line.find_first_of(" \t") == std::string_view::npos) &&
                          line != "," && line != ";";
    const bool is_object = line.starts_with("{\"");
    sentences += is_object || (is_break && is_in_sentence) ? 1 : 0;
    is_in_sentence = !is_break && !is_object && !is_document_start(line);
    return sentences < options.sentences_ahead && start.size() < max_sample_lines &&
           bytes < max_sample_bytes;
  });
  return start;
}

TableSample TableSample::take(const std::vector<std::string>& start, const InputOptions& options,
                              bool is_called_csv) {
  const auto read_with = [&](char separator) {
    return Reading(start, separator, options).finish(is_called_csv);
  };
  if (options.separator) return read_with(*options.separator);
  std::optional<TableSample> plausible;
  for (const char separator : {'\t', ';', ',', ' '}) {
    TableSample sample = read_with(separator);
    if (sample.is_too_wide && separator == '\t') return sample;
    if (sample.columns.size() < 2) continue;
    const bool most_fit = 2 * sample.misfits < std::max<std::size_t>(sample.rows, 1);
    if (sample.has_header || has_known_tags(sample, options) || (separator == '\t' && most_fit))
      return sample;
    // Tags such as "V;PST" are commoner than CSV under another name.
    if (!plausible || (separator == ' ' && most_fit && !is_called_csv))
      plausible = std::move(sample);
  }
  return plausible ? std::move(*plausible) : read_with(is_called_csv ? ',' : ' ');
}

}  // namespace tagger
