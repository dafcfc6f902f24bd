#include <algorithm>

#include "text/fields.hpp"
#include "text/input_formats.hpp"
#include "text/table_layout.hpp"

namespace autodiff::text {
namespace {

// In lower case, and before any ".gz".
std::string extension_of(const std::string& path) {
  std::string name = ascii_lower(path);
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name.substr(std::min(name.rfind('.'), name.size()));
}

bool has_content(std::string_view line) { return !is_blank(line) && !line.starts_with('#'); }

std::string first_content(LineReader& lines) {
  std::string first;
  lines.peek([&](std::string_view line) {
    // A hashtag may start a line of prose.
    if (has_content(line) || (line.starts_with('#') && !line.starts_with("# ") &&
                              line.find('=') == npos && line.size() > 1))
      first = line;
    return first.empty();
  });
  return first;
}

bool resembles_json(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('{') && trimmed(line.substr(1)).starts_with('"') && line.ends_with('}');
}

// In a wide table, a word that is a number may pass for an ID now and then.
bool resemble_conllu(const std::vector<std::string>& lines) {
  return 3 * std::ranges::count_if(lines, resembles_conllu) >
         std::ranges::count_if(lines, has_content);
}

}  // namespace

bool resembles_conllu(std::string_view line) {
  constexpr std::ptrdiff_t least_fields = 7;
  Fields fields;
  split_at_blanks(line, fields);
  if (fields.empty() ||
      std::ranges::any_of(std::span(fields).last(std::min<std::size_t>(fields.size() - 1, 2)),
                          is_probability))
    return false;
  const std::string_view id = fields.front();
  if (!parse_number(id.substr(0, id.find_first_of("-.")))) return false;
  return std::ranges::count(line, '\t') + 1 >= least_fields ||
         (std::ssize(fields) >= least_fields && std::ranges::count(fields, "_") > 0);
}

bool is_called_csv(const std::string& name) { return extension_of(name) == ".csv"; }

InputFormat guess_format(LineReader& lines, const InputOptions& options) {
  const std::string extension = extension_of(lines.name());
  if (is_among(extension, ".json .jsonl .ndjson")) return InputFormat::jsonl;
  const bool is_asked = options.separator || options.has_header || !options.word_column.empty() ||
                        !options.tag_column.empty() || !options.sentence_column.empty() ||
                        !options.labels.empty();
  if (extension == ".conllu" && !is_asked) return InputFormat::conllu;

  const std::string first = first_content(lines);
  if (resembles_json(first)) return InputFormat::jsonl;
  if (is_asked) return InputFormat::columns;
  const bool is_text = is_among(extension, ".md .txt");
  const bool is_table = is_among(extension, ".bio .conll .csv .iob .iob2 .tsv");
  if (!is_text && !is_table && (first.empty() || resembles_conllu(first)))
    return InputFormat::conllu;

  // Less than it takes to choose the columns, as this delays running text too.
  constexpr std::size_t enough_bytes = 8192;
  std::vector<std::string> start = first_lines(lines, options, enough_bytes);
  if (!start.empty()) start.back().resize(std::min(start.back().size(), enough_bytes));
  const TableSample sample = TableSample::take(start, options, is_called_csv(lines.name()));
  if (std::ranges::none_of(start, has_content)) start = {first};
  if (!sample.has_header && resemble_conllu(start)) return InputFormat::conllu;
  if (is_table || (is_text && options.needs_tags) || is_document_start(first) ||
      is_surely_a_table(sample, options)) {
    return InputFormat::columns;
  }
  const auto has_tab = [](std::string_view line) { return line.find('\t') != npos; };
  const bool may_be_prose = !options.needs_tags && std::ranges::none_of(start, has_tab);
  return is_text || may_be_prose ? InputFormat::raw : InputFormat::conllu;
}

}  // namespace autodiff::text
