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
  std::array<std::string_view, all_columns.size()> tags = {};
  std::string_view slot = {};  ///< See Sentence::tag_field.
  std::string_view misc = {};
  bool space_after = true;
};

/// Fills a Sentence for a reader, and enforces SentenceReader's limits.
class SentenceBuilder {
 public:
  /// Empties `sentence`, but keeps its memory. Faults are reported through `lines`.
  SentenceBuilder(Sentence& sentence, InputFormat format, const LineReader& lines);

  /// `line` must last until its words have been added.
  void add_line(std::string_view line, std::int64_t line_number);

  /// A line that is kept, but at which no sentence starts: a title, a header or a blank one.
  void add_margin(std::string_view line);

  void add_comment(std::string_view comment);

  /// Adds a word of the latest line.
  void add_word(const WordParts& parts);

  [[nodiscard]] bool has_lines() const { return !sentence_.text_.empty(); }
  [[nodiscard]] std::size_t words() const { return sentence_.size(); }

  [[nodiscard]] Sentence::Frame& frame() { return sentence_.frame_; }

  /// Where the sentence has a part of the latest line, or else its copy.
  [[nodiscard]] Sentence::Field place(std::string_view part);

 private:
  void check_room(std::size_t bytes) const;

  Sentence& sentence_;
  const LineReader& lines_;
  std::string_view line_;
  std::int64_t line_number_ = 0;
};

}  // namespace autodiff::text
