#include "tagger/cli/input_flags.hpp"

#include "tagger/text/column_layout.hpp"

namespace tagger {
namespace {

// The flags are set in the order in which they are added, so this sees all that came before.
void add_column_flag(Flags& flags, const std::string& name, InputOptions& options,
                     std::size_t& column, const std::string& help) {
  const auto set = [&options, &column](const std::string& text) {
    column = parse_whole_number(text, 1, ColumnLayout::max_columns);
    if (options.format.value_or(InputFormat::columns) != InputFormat::columns) {
      throw autodiff::ValueError("it applies only to --input-format columns");
    }
    if (options.word_column == options.tag_column) {
      throw autodiff::ValueError("the words and the tags cannot share a column");
    }
  };
  flags.option(name, set, help + ", counting from 1 (default: guessed)").value_name("N");
}

}  // namespace

void add_input_flags(Flags& flags, InputOptions& options) {
  std::vector<std::pair<std::string, std::optional<InputFormat>>> formats{
      {"conllu", InputFormat::conllu}, {"columns", InputFormat::columns}};
  if (!options.needs_tags) {
    formats.insert(formats.end(), {{"text", InputFormat::text}, {"raw", InputFormat::raw}});
  }
  flags.choice("--input-format", options.format, formats,
               "What the input is (default: by its extension, or else conllu)");
  add_column_flag(flags, "--word-column", options, options.word_column,
                  "Where a column file has its words");
  add_column_flag(flags, "--tag-column", options, options.tag_column,
                  "Where a column file has its tags");
}

void add_tagged_input_flags(Flags& flags, InputOptions& options) {
  options.needs_tags = true;
  add_input_flags(flags, options);
}

}  // namespace tagger
