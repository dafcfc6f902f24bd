#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace autodiff::text {

struct Cell {
  std::string_view text;   ///< As it stands in the row.
  std::string_view value;  ///< Without quotes, or spaces around it.
};

/// True for a comma or a semicolon, where a quote always starts a quoted cell. Between tabs or
/// spaces, a quote may be a word.
constexpr bool is_csv(char separator) { return separator == ',' || separator == ';'; }

/// A row of a table, cut into cells. A space as the separator stands for any run of spaces and
/// tabs.
class Cells {
 public:
  enum class Quoting { none, sound, open, broken };

  /// Splits the row, treating quotes as ordinary text.
  void split(std::string_view row, char separator);

  /// Splits the row, treating a quote at the start of a cell as CSV does. Unless the result is
  /// `sound`, the cells are those of split().
  Quoting split_quoted(std::string_view row, char separator);

  [[nodiscard]] std::size_t size() const { return cells_.size(); }
  [[nodiscard]] const Cell& operator[](std::size_t column) const { return cells_[column]; }
  [[nodiscard]] auto begin() const { return cells_.begin(); }
  [[nodiscard]] auto end() const { return cells_.end(); }

  /// Empty for a column that the row lacks.
  [[nodiscard]] std::string_view value(std::size_t column) const {
    return column < size() ? cells_[column].value : std::string_view();
  }

  /// The number of cells without the empty ones at the end.
  [[nodiscard]] std::size_t filled() const;

 private:
  std::vector<Cell> cells_;
  std::deque<std::string> unquoted_;
};

/// In quotes, if CSV needs them.
void append_cell(std::string& out, std::string_view value, char separator);

}  // namespace autodiff::text
