#include "text/cells.hpp"

#include <csv.h>

#include <algorithm>
#include <optional>

#include "text/fields.hpp"

namespace autodiff::text {
namespace {

/// Reads one cell that starts with a quote. It is given a piece at a time, each up to a separator,
/// as libcsv does not tell where a cell ended.
class QuotedCell {
 public:
  explicit QuotedCell(char separator) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser_, separator);
  }
  QuotedCell(const QuotedCell&) = delete;
  QuotedCell& operator=(const QuotedCell&) = delete;
  ~QuotedCell() { csv_free(&parser_); }

  /// False if the quoting is broken.
  bool add(std::string_view piece) {
    csv_set_blk_size(&parser_, std::max<std::size_t>(csv_get_buffer_size(&parser_), 128));
    return csv_parse(&parser_, piece.data(), piece.size(), take, nullptr, &value) == piece.size();
  }

  /// At the end of the row.
  void finish() { csv_fini(&parser_, take, nullptr, &value); }

  std::optional<std::string_view> value;  ///< Once the cell has ended.

 private:
  static void take(void* bytes, std::size_t size, void* value) {
    static_cast<std::optional<std::string_view>*>(value)->emplace(static_cast<char*>(bytes), size);
  }

  csv_parser parser_{};
};

}  // namespace

void Cells::split(std::string_view row, char separator) {
  cells_.clear();
  const auto is_separator = [&](char c) {
    return c == separator || (separator == ' ' && c == '\t');
  };
  for (auto start = row.begin();;) {
    const auto end = std::find_if(start, row.end(), is_separator);
    const std::string_view text(start, end);
    if (separator != ' ' || !text.empty()) cells_.push_back({text, trimmed(text)});
    if (end == row.end()) return;
    start = end + 1;
  }
}

Cells::Quoting Cells::split_quoted(std::string_view row, char separator) {
  split(row, separator);
  const auto is_quoted = [](const Cell& cell) { return cell.value.starts_with('"'); };
  if (std::ranges::none_of(cells_, is_quoted)) return Quoting::none;

  unquoted_.clear();
  std::vector<Cell> joined;
  for (auto piece = cells_.begin(); piece != cells_.end();) {
    if (!is_quoted(*piece)) {
      joined.push_back(*piece++);
      continue;
    }
    QuotedCell cell(separator);
    const std::string_view first = piece->text;
    while (!cell.value) {
      const char* start = piece->text.data();
      const bool is_last = ++piece == cells_.end();
      if (!cell.add({start, is_last ? row.data() + row.size() : piece->text.data()}))
        return Quoting::broken;
      if (is_last && !cell.value) cell.finish();
      if (is_last && !cell.value) return Quoting::open;
    }
    joined.push_back(
        {spanning(first, (piece - 1)->text), trimmed(unquoted_.emplace_back(*cell.value))});
  }
  cells_ = std::move(joined);
  return Quoting::sound;
}

std::size_t Cells::filled() const {
  std::size_t count = size();
  while (count > 0 && is_blank(cells_[count - 1].value)) --count;
  return count;
}

void append_cell(std::string& out, std::string_view value, char separator) {
  if (!is_csv(separator) || (value.find(separator) == npos && value.find('"') == npos)) {
    out.append(value);
    return;
  }
  const std::size_t start = out.size();
  out.resize(start + csv_write(nullptr, 0, value.data(), value.size()));
  csv_write(out.data() + start, out.size() - start, value.data(), value.size());
}

}  // namespace autodiff::text
