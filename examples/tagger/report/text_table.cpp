#include "report/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tagger/common.hpp"
#include "text/printable.hpp"

namespace tagger {

std::string text_table(const std::vector<Align>& columns, TextRows rows) {
  std::vector<std::size_t> widths(columns.size());
  for (auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = printable(row[column]);
      widths[column] = std::max(widths[column], display_width(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - display_width(row[column]), ' ');
      text += columns[column] == Align::left ? row[column] + padding : padding + row[column];
      text += "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string percent(double share) { return fmt::format("{:.2f}%", 100 * share); }

}  // namespace tagger
