#include "tagger/cli/input_flags.hpp"

#include <cstdio>

#include "tagger/model/tagger_model.hpp"
#include "tagger/text/fields.hpp"
#include "tagger/text/printable.hpp"
#include "tagger/text/table_sample.hpp"

namespace tagger {
namespace {

using autodiff::ValueError;

// The flags are set in the order in which they are added, so this sees all that came before.
void add_column_flag(Flags& flags, const std::string& name, InputOptions& options,
                     std::string& column, const std::string& help) {
  const auto set = [&options, &column](const std::string& text) {
    const bool is_number = text.find_first_not_of("-0123456789") == std::string::npos;
    column =
        is_number ? std::to_string(parse_whole_number(text, 1, TableSample::max_columns)) : text;
    const InputFormat format = options.format.value_or(InputFormat::columns);
    if (format != InputFormat::columns && format != InputFormat::jsonl) {
      throw ValueError("it applies only to --input-format columns and jsonl");
    }
    if (!options.word_column.empty() && options.word_column == options.tag_column) {
      throw ValueError("the words and the tags cannot share a column");
    }
  };
  flags.option(name, set, help + ", by name or counting from 1").value_name("COLUMN");
}

std::vector<std::string> parse_labels(const std::string& list) {
  Cells cells;
  const Cells::Quoting quoting = cells.split_quoted(list, ',');
  if (quoting == Cells::Quoting::open || quoting == Cells::Quoting::broken) {
    throw ValueError("a quoted name is not closed");
  }
  std::vector<std::string> labels;
  for (const Cell& cell : cells) {
    if (!fits_in_field(cell.value))
      throw ValueError("a name is empty, or holds a tab or a line break");
    labels.emplace_back(cell.value);
  }
  return labels;
}

std::string parse_misc_key(std::string key) {
  if (key.ends_with('=')) key.pop_back();
  if (!fits_in_field(key) || key.find_first_of("=| ") != std::string::npos) {
    throw ValueError(in_quotes(key) + " cannot be a key in MISC");
  }
  return key;
}

}  // namespace

void add_input_flags(Flags& flags, InputOptions& options) {
  std::vector<std::pair<std::string, std::optional<InputFormat>>> formats{
      {"conllu", InputFormat::conllu},
      {"columns", InputFormat::columns},
      {"jsonl", InputFormat::jsonl}};
  if (!options.needs_tags) {
    formats.insert(formats.end(), {{"text", InputFormat::text}, {"raw", InputFormat::raw}});
  }
  flags.choice("--input-format", options.format, formats,
               "What the input is (default: by its name and first lines)");
  flags
      .text("--encoding", options.encoding,
            "Of input that is not UTF-8 or UTF-16, such as windows-1252")
      .value_name("NAME");
  flags.choice("--separator", options.separator,
               {{"tab", '\t'}, {"space", ' '}, {"comma", ','}, {"semicolon", ';'}},
               "What parts a table's columns");
  flags.flag("--header", options.has_header, "Whether a table has a row of names").negatable();
  add_column_flag(flags, "--word-column", options, options.word_column, "Where the words are");
  add_column_flag(flags, "--tag-column", options, options.tag_column, "Where the tags are");
  add_column_flag(flags, "--sentence-column", options, options.sentence_column,
                  "What tells a table's sentences apart");
  const auto set_labels = [&options](const std::string& list) {
    options.labels = parse_labels(list);
  };
  flags.option("--labels", set_labels, "The names of the tags 0, 1, 2..., as in O,B-PER,I-PER")
      .value_name("LIST");
  const auto set_key = [&options](const std::string& key) {
    options.misc_key = parse_misc_key(key);
  };
  flags.option("--misc-key", set_key, "The key of entity tags in CoNLL-U's MISC")
      .value_name("KEY")
      .shown_default(options.misc_key);
}

void add_tagged_input_flags(Flags& flags, InputOptions& options) {
  options.needs_tags = true;
  add_input_flags(flags, options);
}

void report_choice(const std::string& choice) {
  std::fprintf(stderr, "reading %s\n", printable(choice).c_str());
}

InputOptions for_model(InputOptions options, const TaggerModel& model) {
  options.column = model.column();
  options.model = {model.column(), model.tags()};
  options.on_choice = report_choice;
  return options;
}

}  // namespace tagger
