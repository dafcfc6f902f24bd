#include "tagger/text/guess_format.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "tagger/text/column_layout.hpp"
#include "tagger/text/fields.hpp"
#include "tagger/text/tag_kinds.hpp"

namespace tagger {
namespace {

constexpr std::array<std::string_view, 5> column_extensions{".bio", ".conll", ".iob", ".iob2",
                                                            ".tsv"};
constexpr std::string_view text_extension = ".txt";

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

// In lower case, and before any ".gz".
std::string extension_of(std::string name) {
  for (char& c : name) c = is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name.substr(std::min(name.rfind('.'), name.size()));
}

// A few fields, parted by tabs or ending with something like "NOUN" or "B-loc".
// The last of these is also how "I work at NASA." ends, so it counts only among other lines.
bool resembles_a_row(std::string_view line, bool capitals_count) {
  constexpr std::size_t most_fields = 6;
  Fields fields;
  split_at_blanks(line, fields);
  if (fields.size() < 2 || fields.size() > most_fields) return false;
  const std::string_view last = fields.back();
  return trimmed(line).find('\t') != std::string_view::npos || is_entity_tag(last) ||
         (capitals_count && is_upper(last.front()) && std::ranges::none_of(last, is_lower));
}

struct Evidence {
  int lines = 0;  // that are not blank, and cannot be comments
  int rows = 0;
  int plain_rows = 0;  // with a tab or an entity tag
  int conllu_rows = 0;
  bool has_documents = false;
};

Evidence look_at(LineReader& lines) {
  constexpr int enough_lines = 100;
  constexpr std::size_t enough_bytes = 4096;  // of one line
  Evidence seen;
  lines.peek([&](std::string_view line) {
    if (is_blank(line) || line.starts_with('#')) return true;
    line = line.substr(0, enough_bytes);
    seen.conllu_rows += resembles_conllu(line) ? 1 : 0;
    seen.has_documents |= is_document_start(line);
    seen.rows += resembles_a_row(line, true) ? 1 : 0;
    seen.plain_rows += resembles_a_row(line, false) ? 1 : 0;
    return ++seen.lines < enough_lines;
  });
  return seen;
}

}  // namespace

bool resembles_conllu(std::string_view line) {
  constexpr std::ptrdiff_t least_fields = 7;
  Fields fields;
  split_at_blanks(line, fields);
  if (fields.empty() || is_probability(fields.back())) return false;
  const std::string_view id = fields.front();
  if (!parse_number(id.substr(0, id.find_first_of("-.")))) return false;
  return std::ranges::count(line, '\t') + 1 >= least_fields ||
         (std::ssize(fields) >= least_fields && std::ranges::count(fields, "_") > 0);
}

InputFormat guess_format(LineReader& lines, const InputOptions& options) {
  if (options.word_column > 0 || options.tag_column > 0) return InputFormat::columns;
  const std::string extension = extension_of(lines.name());
  const bool is_text = extension == text_extension;
  if (!is_text && std::ranges::count(column_extensions, extension) == 0) return InputFormat::conllu;

  const Evidence seen = look_at(lines);
  // In a wide column file, a word that is a number may pass for an ID now and then.
  if (3 * seen.conllu_rows > seen.lines) return InputFormat::conllu;
  if (!is_text || options.needs_tags || seen.has_documents) return InputFormat::columns;
  const int rows = seen.lines >= 4 ? seen.rows : seen.plain_rows;
  return 3 * rows > 2 * seen.lines ? InputFormat::columns : InputFormat::raw;
}

}  // namespace tagger
