#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "text/column_profile.hpp"
#include "text/table_rows.hpp"

namespace autodiff::text {

/// The first lines of the input, without taking them from `lines`.
std::vector<std::string> first_lines(LineReader& lines, const InputOptions& options,
                                     std::size_t enough_bytes = 1 << 20);

/// The start of a table, read in the dialect that suits it best.
struct TableSample {
  static constexpr std::size_t max_columns = 1000;

  /// `start` is from first_lines. Of the separators, the first that gives a header or known tags is
  /// taken, or else the first that most lines have.
  static TableSample take(const std::vector<std::string>& start, const InputOptions& options,
                          bool is_called_csv);

  Dialect dialect;
  std::vector<NamedColumn> columns;  ///< Of the rows that fit. None if there are no rows.
  std::size_t rows = 0;
  std::size_t misfits = 0;
  std::vector<std::size_t> after_blanks;  ///< The rows, but for the first, that follow a blank one.
  std::int64_t first_line = 0;            ///< Of the header, or else of the first row.
  std::int64_t title_end = 0;  ///< The last line above the table, if it has a title or a header.
  bool has_header = false;
  bool is_too_wide = false;
};

}  // namespace autodiff::text
