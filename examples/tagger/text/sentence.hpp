#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tagger {

/// Where CoNLL-U holds a kind of tag. It has no column for `ner`, which is `NER=` in MISC.
enum class Column { upos, xpos, ner };

inline constexpr std::array all_columns{Column::upos, Column::xpos, Column::ner};

constexpr std::string_view column_name(Column column) {
  constexpr std::array<std::string_view, all_columns.size()> names{"upos", "xpos", "ner"};
  return names[static_cast<std::size_t>(column)];
}

constexpr std::optional<Column> column_named(std::string_view name) {
  for (const Column column : all_columns) {
    if (name == column_name(column)) return column;
  }
  return std::nullopt;
}

enum class InputFormat {
  conllu,
  columns,  ///< A word and its tag on each line, and a blank line between sentences.
  text,     ///< A sentence on each line, with spaces between its words.
  raw,      ///< Running text.
};

/// The tag of a word that has none.
inline constexpr std::string_view no_tag = "_";

/// Whether a tag can be written: it is not empty, and holds no tab or line break.
bool fits_in_field(std::string_view tag);

/// Words, and the lines that they were read from. Comments, multiword ranges and empty nodes are in
/// the text but are not words, so a block of comments alone is a sentence of no words.
class Sentence {
 public:
  /// A part of text().
  struct Field {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
  };

  /// The number of words.
  [[nodiscard]] std::size_t size() const { return words_.size(); }
  [[nodiscard]] bool empty() const { return words_.empty(); }

  [[nodiscard]] std::string_view form(std::size_t word) const { return view(words_[word].form); }

  /// `no_tag` if it is "_", empty or absent.
  [[nodiscard]] std::string_view tag(std::size_t word, Column column) const;

  /// FEATS, HEAD and DEPREL, unchecked. Each is `no_tag` if it is "_", empty or absent.
  struct Grammar {
    std::string_view features = no_tag;
    std::string_view head = no_tag;
    std::string_view relation = no_tag;
  };
  [[nodiscard]] Grammar grammar(std::size_t word) const;

  /// True where the format does not say. In CoNLL-U, no space parts the words of a multiword token.
  [[nodiscard]] bool space_after(std::size_t word) const { return words_[word].space_after; }

  [[nodiscard]] InputFormat format() const { return format_; }

  /// If not, a word has at most one tag, and gives it for any Column.
  [[nodiscard]] bool has_named_columns() const { return format_ == InputFormat::conllu; }

  /// Every line, each ending with LF; the closing blank line is not included.
  [[nodiscard]] const std::string& text() const { return text_; }

  /// The lines that start with '#' and hold no word.
  [[nodiscard]] std::vector<std::string_view> comments() const;

  /// Where the sentence starts in its file, counting from 1.
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }

  /// Where one of its words stands.
  [[nodiscard]] std::int64_t line_number(std::size_t word) const {
    return line_number_ + words_[word].line;
  }

  /// For writers: where a word's tag stands, unless it is in MISC, and where its MISC does. A
  /// column file has an empty MISC at the end of each word's line.
  [[nodiscard]] Field tag_field(std::size_t word, Column column) const {
    return has_named_columns() && column == Column::xpos ? words_[word].xpos : words_[word].tag;
  }
  [[nodiscard]] Field misc_field(std::size_t word) const { return words_[word].misc; }

  [[nodiscard]] std::string_view view(Field field) const {
    return {text_.data() + field.offset, field.size};
  }

 private:
  friend class SentenceBuilder;

  struct Word {
    Field form;
    Field tag;  // UPOS, or the only one
    Field xpos;
    Field misc;
    Field entity;        // in entities_
    std::uint32_t line;  // counted from the sentence's first
    bool space_after;
  };

  std::string text_;
  std::string entities_;  // the values of NER=, unescaped
  std::vector<Word> words_;
  std::int64_t line_number_ = 0;
  InputFormat format_ = InputFormat::conllu;
};

}  // namespace tagger
