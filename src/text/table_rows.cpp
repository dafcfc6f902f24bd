#include "text/table_rows.hpp"

#include <algorithm>

#include "text/fields.hpp"
#include "text/line_reader.hpp"

namespace autodiff::text {
namespace {

using Quoting = Cells::Quoting;

constexpr int max_lines_in_row = 1000;

}  // namespace

void Row::read(std::string_view line, const Dialect& dialect, const NextLine& next_line) {
  const char separator = dialect.separator;
  text = line;
  has_bare_quote = has_broken_quote = false;
  cells.split(line, separator);
  if (!dialect.has_quoting || line.find('"') == std::string_view::npos ||
      is_comment(line, separator))
    return;

  // A quote that is a word, written by a program that does not quote, has to stand alone in CSV.
  const auto is_plain = [](const Cell& cell) {
    return !cell.value.starts_with('"') || cell.value == "\"";
  };
  const std::size_t columns = dialect.columns > 0 ? dialect.columns : cells.size();
  const bool has_lone_quotes = std::ranges::all_of(cells, is_plain);
  const bool may_be_bare = fits(columns) && (has_lone_quotes || !is_csv(separator));
  Quoting quoting = cells.split_quoted(line, separator);
  if (quoting == Quoting::none) return;
  const bool may_be_quoted =
      dialect.columns > 0 ? fits(columns) : !has_lone_quotes || is_csv(separator);
  if (quoting == Quoting::sound && (may_be_quoted || !may_be_bare)) return;
  if (may_be_bare || !is_csv(separator)) {
    has_bare_quote = true;
    cells.split(line, separator);
    return;
  }

  joined_ = line;
  for (int lines = 1; quoting == Quoting::open && lines < max_lines_in_row &&
                      joined_.size() < LineReader::max_line_bytes;
       ++lines) {
    const std::optional<std::string_view> next = next_line();
    if (!next) break;
    joined_.append("\n").append(*next);
    if (std::ranges::count(*next, '"') % 2 == 1) quoting = cells.split_quoted(joined_, separator);
  }
  text = joined_;
  has_broken_quote = quoting != Quoting::sound;
  if (has_broken_quote) cells.split(text, separator);
}

bool is_document_start(std::string_view line) {
  return line.starts_with('-') && line.substr(0, line.find_first_of(" \t,;")) == "-DOCSTART-";
}

bool is_comment(std::string_view line, char separator) {
  if (!line.starts_with("# ")) return false;
  if (line.find(" =", 2) < line.find('\t') || line == "# newdoc" || line == "# newpar" ||
      line.starts_with("# id "))
    return true;
  const std::string_view rest = trimmed(line.substr(1));
  return is_csv(separator) ? !rest.starts_with(separator)
                           : separator == '\t' && line.find('\t') == std::string_view::npos;
}

}  // namespace autodiff::text
