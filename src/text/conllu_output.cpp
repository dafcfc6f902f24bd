#include <array>

#include "text/misc_field.hpp"
#include "text/output_formats.hpp"

namespace autodiff::text {
namespace {

// Each column has its own keys in MISC, so that one file can pass through several models.
struct AttributeNames {
  std::string_view probability;
  std::string_view runners_up;
};

constexpr std::array<AttributeNames, all_columns.size()> attribute_names{
    {{"UposProb=", "UposRunnersUp="},
     {"XposProb=", "XposRunnersUp="},
     {"NerProb=", "NerRunnersUp="}}};

const AttributeNames& names_for(Column column) { return attribute_names[index_of(column)]; }

// An earlier run's probabilities go even if no new ones come, as they belong to the old tag.
bool changes_misc(std::string_view misc, const OutputOptions& options) {
  return options.probabilities || options.column == Column::ner ||
         misc.find(names_for(options.column).probability) != std::string_view::npos;
}

void append_misc(std::string& out, std::string_view old, std::span<const Guess> guesses,
                 const OutputOptions& options) {
  const std::size_t start = out.size();
  const auto [probability, runners_up] = names_for(options.column);
  if (options.column == Column::ner) {
    append_attributes_except(out, old, {options.entity_prefix, probability, runners_up});
    append_escaped(out.append(options.entity_prefix), guesses[0].tag);
    out.push_back('|');
  } else {
    append_attributes_except(out, old, {probability, runners_up});
  }
  if (options.probabilities) {
    append_probability(out.append(probability), guesses[0].probability);
    for (std::size_t rank = 1; rank < guesses.size(); ++rank) {
      append_escaped(rank == 1 ? out.append("|").append(runners_up) : out.append(","),
                     guesses[rank].tag);
      append_probability(out.append(":"), guesses[rank].probability);
    }
  } else if (out.size() > start) {
    out.pop_back();  // the last '|'
  } else {
    out.push_back('_');
  }
}

void append_copied_lines(std::string& out, const Sentence& sentence, Guesses guesses,
                         const OutputOptions& options) {
  std::size_t copied = 0;
  const auto skip = [&](Sentence::Field field) {
    out.append(sentence.text(), copied, field.offset - copied);
    copied = field.offset + field.size;
  };
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    if (options.column != Column::ner) {
      skip(sentence.tag_field(word, options.column));
      out.append(guesses.tag(word));
    }
    const Sentence::Field misc = sentence.misc_field(word);
    if (!changes_misc(sentence.view(misc), options)) continue;
    skip(misc);
    append_misc(out, sentence.view(misc), guesses[word], options);
  }
  out.append(sentence.text(), copied).push_back('\n');
}

// The input's own, or the text that the words came from.
void append_comments(std::string& out, const Sentence& sentence) {
  if (sentence.format() == InputFormat::columns || sentence.format() == InputFormat::jsonl) {
    for (const std::string_view comment : sentence.comments()) out.append(comment).push_back('\n');
    return;
  }
  out.append("# text = ");
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    if (word > 0 && sentence.space_after(word - 1)) out.push_back(' ');
    out.append(sentence.form(word));
  }
  out.push_back('\n');
}

// A table's tags of the other kinds come along.
void append_new_lines(std::string& out, const Sentence& sentence, Guesses guesses,
                      const OutputOptions& options) {
  append_comments(out, sentence);
  std::string misc;
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    append_form(out.append(std::to_string(word + 1)).append("\t"), sentence, word);
    out.append("\t_");
    for (const Column column : {Column::upos, Column::xpos}) {
      out.append("\t").append(column == options.column ? guesses.tag(word)
                                                       : sentence.tag(word, column));
    }
    misc = sentence.space_after(word) ? "" : no_space_attribute;
    if (const std::string_view entity = sentence.tag(word, Column::ner); entity != no_tag) {
      append_escaped(misc.append("|").append(options.entity_prefix), entity);
    }
    append_misc(out.append("\t_\t_\t_\t_\t"), misc, guesses[word], options);
    out.push_back('\n');
  }
  out.push_back('\n');
}

}  // namespace

void append_conllu(std::string& out, const Sentence& sentence, Guesses guesses,
                   const OutputOptions& options) {
  if (sentence.format() == InputFormat::conllu) {
    append_copied_lines(out, sentence, guesses, options);
  } else if (!sentence.empty()) {
    append_new_lines(out, sentence, guesses, options);
  }
}

}  // namespace autodiff::text
