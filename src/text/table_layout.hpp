#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "text/column_choice.hpp"
#include "text/table_sample.hpp"

namespace autodiff::text {

/// How to read a table. Its columns count from 0.
struct TableLayout {
  /// Throws ValueError if no layout fits the sample, or if two do.
  TableLayout(const TableSample& sample, const InputOptions& options);

  /// What was chosen, as part of a line.
  [[nodiscard]] std::string summary(const InputOptions& options) const;

  Dialect dialect;
  std::int64_t title_end;  ///< The last line above the rows, or 0.
  bool has_header;
  ColumnChoice choice;
  std::optional<std::size_t> ids;        ///< It numbers the words.
  std::optional<std::size_t> sentences;  ///< A new value there begins a sentence.
  bool blank_ends_sentence = true;
  std::size_t least_columns;  ///< A row may leave out the rest.

 private:
  void find_numbering(const TableSample& sample, const InputOptions& options);
};

/// Whether text that might as well be prose is surely a table.
bool is_surely_a_table(const TableSample& sample, const InputOptions& options);

}  // namespace autodiff::text
