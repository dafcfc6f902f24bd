#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "text/sentence_reader.hpp"

namespace autodiff::text {

/// One of a table's first rows, which is neither blank nor a comment.
struct SampleRow {
  [[nodiscard]] bool fits(std::size_t columns) const {
    return filled <= columns && columns <= cells.size();
  }

  std::vector<std::string> cells;
  std::size_t filled;  ///< Their number without the empty ones at the end.
  std::int64_t line;
  bool follows_blank;
};
using SampleRows = std::span<const SampleRow>;

/// How many of its cells are known names, or ones that a flag gives.
std::ptrdiff_t names_in(const SampleRow& row, const InputOptions& options);

/// The row that names the columns, of which most rows have `width`.
std::optional<std::size_t> find_header(SampleRows rows, std::size_t width, char separator,
                                       const InputOptions& options);

/// Whether the first row of a table without a header is a title.
bool starts_with_title(SampleRows rows, std::size_t width, char separator);

}  // namespace autodiff::text
