#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "text/line_reader.hpp"
#include "text/sentence.hpp"

namespace autodiff::text {

/// What makes a word. What its format lacks is left out, and what is no part of the line is copied.
struct WordParts {
  std::string_view form;
  PerColumn<std::string_view> tags = {};
  std::string_view source = {};  ///< See Sentence::source.
  std::string_view misc = {};
  bool space_after = true;
};

/// Fills a Sentence for a reader, and enforces SentenceReader's limits.
class SentenceBuilder {
 public:
  /// Empties `sentence`, but keeps its memory. Faults are reported through `lines`, or without
  /// it as a ValueError.
  SentenceBuilder(Sentence& sentence, InputFormat format, const LineReader* lines);

  /// For untokenized input, in place of lines. `text` must last until its words have been added.
  void set_text(std::string_view text, std::int64_t line_number, Sentence::Origin origin);

  /// `line` must last until its words have been added.
  void add_line(std::string_view line, std::int64_t line_number);

  /// A line that is kept, but at which no sentence starts: a title, a header or a blank one.
  void add_margin(std::string_view line);

  void add_comment(std::string_view comment);

  /// Adds a word of the latest line.
  void add_word(const WordParts& parts);

  /// For each word of a table: see Sentence::tag_field.
  void add_slots(const PerColumn<std::string_view>& slots);

  /// Adds a token that stands for the next `words` words.
  void add_multiword_token(std::string_view form, std::size_t words, std::string_view source = {});

  [[nodiscard]] bool has_lines() const { return !sentence_.text_.empty(); }
  [[nodiscard]] std::size_t words() const { return sentence_.size(); }

  [[nodiscard]] Sentence::Frame& frame() { return sentence_.frame_; }

  /// Where the sentence has a part of the latest line, or else its copy.
  [[nodiscard]] Sentence::Field place(std::string_view part);

 private:
  [[nodiscard]] PerColumn<Sentence::Field> place_all(const PerColumn<std::string_view>& parts);
  void check_room(std::size_t bytes) const;
  [[noreturn]] void refuse_beyond(const std::string& limit) const;

  Sentence& sentence_;
  const LineReader* lines_;
  std::string_view line_;
  std::size_t line_start_ = 0;  // in the sentence's text
  std::int64_t line_number_ = 0;
};

}  // namespace autodiff::text
