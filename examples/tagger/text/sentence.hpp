#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tagger {

enum class Column { upos, xpos };

constexpr std::string_view column_name(Column column) {
  return column == Column::upos ? "upos" : "xpos";
}

/// The tag of a word that has none.
inline constexpr std::string_view no_tag = "_";

/// Whether a tag can be written: it is not empty, and holds no tab or line break.
bool fits_in_field(std::string_view tag);

/// One block of CoNLL-U lines, kept as written. Comments, multiword ranges and empty nodes are in
/// the text but are not words, so a block of comments alone is a sentence of no words.
class Sentence {
 public:
  /// The number of words.
  [[nodiscard]] std::size_t size() const { return words_.size(); }
  [[nodiscard]] bool empty() const { return words_.empty(); }

  [[nodiscard]] std::string_view form(std::size_t word) const { return view(words_[word].form); }

  /// `no_tag` if the field is "_" or empty.
  [[nodiscard]] std::string_view tag(std::size_t word, Column column) const;

  /// Every line, each ending with LF; the closing blank line is not included.
  [[nodiscard]] const std::string& text() const { return text_; }

  /// Where the block starts in its file, counting from 1.
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }

  /// Where one of its words stands.
  [[nodiscard]] std::int64_t line_number(std::size_t word) const {
    return line_number_ + words_[word].line;
  }

  /// Appends the lines and a blank one to `out`, with `column` replaced by one tag for each word.
  /// Throws ValueError, and appends nothing, if the count is wrong or a tag would break the format.
  void append_to(std::string& out, Column column, std::span<const std::string_view> tags) const;

 private:
  friend class ConlluReader;

  struct Field {
    std::uint32_t offset;
    std::uint32_t size;
  };
  struct Word {
    Field form;
    Field upos;
    Field xpos;
    std::uint32_t line;  // counted from the block's first

    [[nodiscard]] Field tag(Column column) const { return column == Column::upos ? upos : xpos; }
  };

  [[nodiscard]] std::string_view view(Field field) const {
    return {text_.data() + field.offset, field.size};
  }

  std::string text_;
  std::vector<Word> words_;
  std::int64_t line_number_ = 0;
};

}  // namespace tagger
