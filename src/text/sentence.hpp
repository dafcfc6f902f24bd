#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace autodiff::text {

/// A kind of tag, named for where CoNLL-U holds it. `ner` has no column there, but is in MISC.
enum class Column { upos, xpos, feats, lemma, ner };

inline constexpr std::array all_columns{Column::upos, Column::xpos, Column::feats, Column::lemma,
                                        Column::ner};

/// Something for each kind of tag, by `index_of`.
template <class T>
using PerColumn = std::array<T, all_columns.size()>;

constexpr std::size_t index_of(Column column) { return static_cast<std::size_t>(column); }

constexpr std::string_view column_name(Column column) {
  constexpr PerColumn<std::string_view> names{"upos", "xpos", "feats", "lemma", "ner"};
  return names[index_of(column)];
}

constexpr std::optional<Column> column_named(std::string_view name) {
  for (const Column column : all_columns) {
    if (name == column_name(column)) return column;
  }
  return std::nullopt;
}

/// Like "upos,xpos".
std::string column_names(std::span<const Column> columns);

/// The inverse, sorted and without repeats. Throws ValueError for a name that is no column's.
std::vector<Column> parse_columns(std::string_view names);

enum class InputFormat {
  conllu,
  columns,  ///< A table, with a word and its tags in each row.
  jsonl,    ///< An object on each line, with lists of a sentence's words and tags.
  text,     ///< A sentence on each line, with spaces between its words.
  raw,      ///< Running text.
  lines,    ///< A sentence on each line, written as in running text.
};

/// Whether a Tokenizer finds its words.
constexpr bool is_untokenized(InputFormat format) {
  return format == InputFormat::raw || format == InputFormat::lines;
}

/// The tag of a word that has none.
inline constexpr std::string_view no_tag = "_";

/// Whether a tag can be written: it is not empty, and holds no tab or line break.
bool fits_in_field(std::string_view tag);

/// Words, and the lines that they were read from. Comments, multiword ranges and empty nodes are in
/// the text but are not words, so a block of comments alone is a sentence of no words.
class Sentence {
 public:
  /// A part of text(), unless the sentence had to keep a copy, as of a word that was in quotes.
  struct Field {
    [[nodiscard]] std::uint32_t end() const { return offset + size; }

    std::uint32_t offset = 0;
    std::uint32_t size = 0;
  };

  /// The number of words.
  [[nodiscard]] std::size_t size() const { return words_.size(); }
  [[nodiscard]] bool empty() const { return words_.empty(); }

  [[nodiscard]] std::string_view form(std::size_t word) const { return view(words_[word].form); }

  /// `no_tag` if it is "_", empty or absent.
  [[nodiscard]] std::string_view tag(std::size_t word, Column column) const;

  /// HEAD and DEPREL, unchecked. Each is `no_tag` if it is "_", empty or absent.
  struct Grammar {
    std::string_view head = no_tag;
    std::string_view relation = no_tag;
  };
  [[nodiscard]] Grammar grammar(std::size_t word) const;

  /// True where the format does not say. In CoNLL-U, no space separates the words of a multiword
  /// token.
  [[nodiscard]] bool space_after(std::size_t word) const { return words_[word].space_after; }

  /// What the text has for one word, or for several: "au" for "à" and "le".
  struct Token {
    [[nodiscard]] std::size_t last_word() const { return first_word + words - 1; }

    Field form;
    Field source;  ///< Where untokenized text has it, with its own white space if it holds any.
    std::size_t first_word = 0;
    std::size_t words = 1;
  };
  [[nodiscard]] std::vector<Token> tokens() const;

  /// Where untokenized text has a word, or else the multiword token that stands for it.
  [[nodiscard]] Field source(std::size_t word) const { return words_[word].source; }

  /// How much untokenized input comes before text().
  struct Origin {
    std::size_t bytes = 0;
    std::size_t code_points = 0;
  };
  [[nodiscard]] Origin origin() const { return origin_; }

  [[nodiscard]] InputFormat format() const { return format_; }

  /// Every line, each ending with LF. Only a table's has its blank lines. From untokenized input it
  /// is the sentence with its share of the white space around it, so that the shares make the
  /// input.
  [[nodiscard]] const std::string& text() const { return text_; }

  /// Its comment lines, and those that CoNLL-U would have for its id or a new document.
  [[nodiscard]] std::vector<std::string_view> comments() const;

  /// The value of the first comment that reads "# key = value", "# key id = value" or "# key".
  [[nodiscard]] std::optional<std::string_view> comment(std::string_view key) const;

  [[nodiscard]] bool starts_paragraph() const { return comment("newpar") || comment("newdoc"); }

  /// Where the sentence starts in its file, counting from 1.
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }

  /// Where one of its words stands.
  [[nodiscard]] std::int64_t line_number(std::size_t word) const {
    return line_number_ + words_[word].line;
  }

  /// For writers: where in text() a word's tag stands in CoNLL-U, or the new tag goes in a table,
  /// and where its MISC stands. A table has an empty MISC at the end of each word's row.
  [[nodiscard]] Field tag_field(std::size_t word, Column column) const {
    return (format_ == InputFormat::conllu ? words_[word].tags : slots_[word])[index_of(column)];
  }
  [[nodiscard]] Field misc_field(std::size_t word) const { return words_[word].misc; }

  /// What else it takes to write a table or a JSON line back.
  struct Frame {
    char separator = '\t';
    std::optional<Field> header = {};  ///< Only the sentence below it has one.
    PerColumn<Field> tag_lists = {};
    PerColumn<std::string> probabilities_prefixes = {};  ///< Of the keys that follow each list.
  };
  [[nodiscard]] const Frame& frame() const { return frame_; }

  [[nodiscard]] std::string_view view(Field field) const {
    return {field.offset < first_copy ? text_.data() + field.offset
                                      : copies_.data() + (field.offset - first_copy),
            field.size};
  }

 private:
  friend class SentenceBuilder;

  static constexpr std::uint32_t first_copy = 1U << 31;  // the offset that stands for copies_[0]

  struct Word {
    Field form;
    PerColumn<Field> tags;
    Field source;
    Field misc;
    std::uint32_t line;  // counted from the sentence's first
    bool space_after;
  };

  std::string text_;
  std::string copies_;
  std::vector<Word> words_;
  std::vector<PerColumn<Field>> slots_;  // of each word of a table
  std::vector<Token> multiword_tokens_;
  std::vector<Field> comments_;
  Frame frame_;
  Origin origin_;
  std::int64_t line_number_ = 0;
  InputFormat format_ = InputFormat::conllu;
};

}  // namespace autodiff::text
