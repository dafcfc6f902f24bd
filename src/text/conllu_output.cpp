#include <array>
#include <vector>

#include "text/misc_field.hpp"
#include "text/output_formats.hpp"
#include "text/unicode.hpp"

namespace autodiff::text {
namespace {

// Each column has its own keys in MISC, so that one file can pass through several models.
struct AttributeNames {
  std::string_view probability;
  std::string_view runners_up;
};

constexpr PerColumn<AttributeNames> attribute_names{{{"UposProb=", "UposRunnersUp="},
                                                     {"XposProb=", "XposRunnersUp="},
                                                     {"FeatsProb=", "FeatsRunnersUp="},
                                                     {"LemmaProb=", "LemmaRunnersUp="},
                                                     {"NerProb=", "NerRunnersUp="}}};

constexpr std::array columns_in_a_line{Column::lemma, Column::upos, Column::xpos, Column::feats};

class ConlluWriter {
 public:
  ConlluWriter(std::string& out, const Sentence& sentence, Tagging tagging,
               const OutputOptions& options)
      : out_(out), sentence_(sentence), tagging_(tagging), options_(options) {
    for (const Guesses& guesses : tagging) {
      const auto [probability, runners_up] = attribute_names[index_of(guesses.column())];
      own_keys_.insert(own_keys_.end(), {probability, runners_up});
      if (guesses.column() == Column::ner) own_keys_.emplace_back(options.entity_prefix);
    }
  }

  void copy_lines() {
    std::size_t copied = 0;
    const auto skip = [&](Sentence::Field field) {
      out_.append(sentence_.text(), copied, field.offset - copied);
      copied = field.end();
    };
    for (std::size_t word = 0; word < sentence_.size(); ++word) {
      for (const Column column : columns_in_a_line) {
        const Guesses* guesses = guesses_of(tagging_, column);
        if (guesses == nullptr) continue;
        skip(sentence_.tag_field(word, column));
        out_.append(guesses->tag(word));
      }
      const Sentence::Field misc = sentence_.misc_field(word);
      if (!changes_misc(sentence_.view(misc))) continue;
      skip(misc);
      append_misc(sentence_.view(misc), word);
    }
    out_.append(sentence_.text(), copied).push_back('\n');
  }

  void write_lines() {
    const std::vector<Sentence::Token> tokens = sentence_.tokens();
    append_comments(tokens);
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const Sentence::Token& token = tokens[i];
      const std::string spacing = spacing_of(tokens, i);
      if (token.words == 1) {
        append_word(token.first_word, spacing);
        continue;
      }
      out_ += std::to_string(token.first_word + 1) + '-' + std::to_string(token.last_word() + 1);
      out_.append("\t").append(to_nfc(sentence_.view(token.form)));
      out_.append("\t_\t_\t_\t_\t_\t_\t_\t").append(spacing.empty() ? no_tag : spacing) += '\n';
      for (std::size_t word = token.first_word; word <= token.last_word(); ++word) {
        append_word(word, "");
      }
    }
    out_.push_back('\n');
  }

 private:
  // An earlier run's probabilities go even if no new ones come, as they belong to the old tag.
  [[nodiscard]] bool changes_misc(std::string_view misc) const {
    const auto is_there = [&](std::string_view key) { return misc.find(key) != misc.npos; };
    return options_.probabilities || guesses_of(tagging_, Column::ner) != nullptr ||
           std::ranges::any_of(own_keys_, is_there);
  }

  void append_misc(std::string_view old, std::size_t word) {
    const std::size_t start = out_.size();
    append_attributes_except(out_, old, own_keys_);
    for (const Guesses& guesses : tagging_) {
      if (guesses.column() == Column::ner) {
        append_escaped(out_.append(options_.entity_prefix), guesses.tag(word));
        out_.push_back('|');
      }
      if (options_.probabilities) append_probabilities(guesses[word], guesses.column());
    }
    if (out_.size() > start) {
      out_.pop_back();  // the last '|'
    } else {
      out_.push_back('_');
    }
  }

  void append_probabilities(std::span<const Guess> guesses, Column column) {
    const auto [probability, runners_up] = attribute_names[index_of(column)];
    append_probability(out_.append(probability), guesses[0].probability);
    for (std::size_t rank = 1; rank < guesses.size(); ++rank) {
      append_escaped(rank == 1 ? out_.append("|").append(runners_up) : out_.append(","),
                     guesses[rank].tag);
      append_probability(out_.append(":"), guesses[rank].probability);
    }
    out_.push_back('|');
  }

  // The input's own, and for plain text the words as they were spaced.
  void append_comments(std::span<const Sentence::Token> tokens) {
    for (const std::string_view comment : sentence_.comments()) out_.append(comment) += '\n';
    if (sentence_.format() != InputFormat::text && !is_untokenized(sentence_.format())) return;
    out_.append("# text =");
    for (const Sentence::Token& token : tokens) {
      if (token.first_word == 0 || sentence_.space_after(token.first_word - 1)) out_ += ' ';
      append_text(sentence_.view(token.form));
    }
    out_.push_back('\n');
  }

  // CoNLL-U must be in NFC, but words that the user has split stay as they are.
  void append_text(std::string_view text) {
    is_untokenized(sentence_.format()) ? out_.append(to_nfc(text)) : out_.append(text);
  }

  // As attributes of MISC.
  [[nodiscard]] std::string spacing_of(std::span<const Sentence::Token> tokens,
                                       std::size_t i) const {
    std::string misc(sentence_.space_after(tokens[i].last_word()) ? "" : no_space_attribute);
    if (!is_untokenized(sentence_.format())) return misc;
    const auto add = [&](std::string_view key, std::string_view spaces) {
      append_escaped_spaces(misc.append(misc.empty() ? "" : "|").append(key), spaces);
    };
    const std::string_view text = sentence_.text();
    const Sentence::Field source = tokens[i].source;
    const std::size_t next = i + 1 < tokens.size() ? tokens[i + 1].source.offset : text.size();
    const std::string_view after = text.substr(source.end(), next - source.end());
    if (!after.empty() && after != " ") add("SpacesAfter=", after);
    if (i == 0 && source.offset > 0) add("SpacesBefore=", text.substr(0, source.offset));
    if (sentence_.view(source) != sentence_.view(tokens[i].form)) {
      add("SpacesInToken=", to_nfc(sentence_.view(source)));
    }
    return misc;
  }

  // A table's tags of the other kinds come along.
  void append_word(std::size_t word, std::string misc) {
    out_.append(std::to_string(word + 1)).push_back('\t');
    append_text(checked_form(sentence_, word));
    for (const Column column : columns_in_a_line) {
      const Guesses* guesses = guesses_of(tagging_, column);
      out_.append("\t").append(guesses != nullptr ? guesses->tag(word)
                                                  : sentence_.tag(word, column));
    }
    if (const std::string_view entity = sentence_.tag(word, Column::ner); entity != no_tag) {
      append_escaped(misc.append("|").append(options_.entity_prefix), entity);
    }
    out_.append("\t_\t_\t_\t");
    append_misc(misc, word);
    out_.push_back('\n');
  }

  std::string& out_;
  const Sentence& sentence_;
  Tagging tagging_;
  const OutputOptions& options_;
  std::vector<std::string_view> own_keys_;  // in MISC
};

}  // namespace

void append_conllu(std::string& out, const Sentence& sentence, Tagging tagging,
                   const OutputOptions& options) {
  ConlluWriter writer(out, sentence, tagging, options);
  if (sentence.format() == InputFormat::conllu) {
    writer.copy_lines();
  } else if (!sentence.empty()) {
    writer.write_lines();
  }
}

}  // namespace autodiff::text
