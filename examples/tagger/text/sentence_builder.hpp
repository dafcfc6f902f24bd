#pragma once

#include <cstdint>
#include <string_view>

#include "tagger/text/line_reader.hpp"
#include "tagger/text/sentence.hpp"

namespace tagger {

/// The parts of one line that make a word. Those that its format lacks are left out.
struct WordParts {
  std::string_view form;
  std::string_view tag = {};
  std::string_view xpos = {};
  std::string_view misc = {};
  std::string_view entity = {};  ///< Escaped, as in MISC.
  bool space_after = true;
};

/// Fills a Sentence for a reader, and holds it to SentenceReader's limits.
class SentenceBuilder {
 public:
  /// Empties `sentence`, but keeps its memory. Faults are reported through `lines`.
  SentenceBuilder(Sentence& sentence, InputFormat format, const LineReader& lines);

  /// `line` must last until its words have been added.
  void add_line(std::string_view line, std::int64_t line_number);

  /// Adds a word of the latest line.
  void add_word(const WordParts& parts);

  [[nodiscard]] bool has_lines() const { return !sentence_.text_.empty(); }
  [[nodiscard]] std::size_t words() const { return sentence_.size(); }

 private:
  [[nodiscard]] Sentence::Field place(std::string_view part) const;

  Sentence& sentence_;
  const LineReader& lines_;
  std::string_view line_;
  std::int64_t line_number_ = 0;
};

}  // namespace tagger
