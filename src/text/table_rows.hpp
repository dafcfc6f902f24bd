#pragma once

// How a table's lines become rows. Both the detection of the layout and the reader use it.

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "text/cells.hpp"

namespace autodiff::text {

struct Dialect {
  char separator = '\t';
  bool has_quoting = true;  ///< Off where a quote was seen to be a word.
  std::size_t columns = 0;  ///< 0 while that is not known.
};

class Row {
 public:
  using NextLine = std::function<std::optional<std::string_view>()>;

  /// Takes more lines while a quoted cell of CSV goes on. The views last as long as `line`.
  void read(std::string_view line, const Dialect& dialect, const NextLine& next_line);

  [[nodiscard]] bool is_blank() const { return cells.filled() == 0; }

  /// Whether it has so many cells. Empty ones may follow, as spreadsheets write them.
  [[nodiscard]] bool fits(std::size_t columns) const {
    return columns <= cells.size() && cells.filled() <= columns;
  }

  std::string_view text;
  Cells cells;
  bool has_bare_quote = false;  ///< It was taken for text.
  bool has_broken_quote = false;

 private:
  std::string joined_;
};

/// CoNLL-2003's line between documents.
bool is_document_start(std::string_view line);

/// Whether a line is a comment in any table. "#" and "#tag" may well be words.
bool is_comment(std::string_view line, char separator);

}  // namespace autodiff::text
