#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tagger/text/line_reader.hpp"
#include "tagger/text/sentence.hpp"

namespace tagger {

/// Reads CoNLL-U a sentence at a time. What has one plain meaning is read, even if the standard
/// forbids it (extra blank lines, a misplaced comment, an empty HEAD); what leaves the words or
/// their tags in doubt is a FileError that reads "file:line: cause".
class ConlluReader {
 public:
  static constexpr std::size_t max_sentence_words = 1'000'000;
  static constexpr std::size_t max_sentence_bytes = std::size_t{256} << 20;

  /// Opens a file or a pipe; "-" is standard input.
  explicit ConlluReader(const std::string& path) : lines_(path) {}
  explicit ConlluReader(LineReader lines) : lines_(std::move(lines)) {}

  /// Replaces `sentence`, reusing its memory; false at the end. Waits for nothing beyond the
  /// blank line that closes it. Every line that is not blank is part of some sentence, so one may
  /// hold only comments and no words.
  bool read(Sentence& sentence);

  /// The sentences that remain.
  std::vector<Sentence> read_all();

  [[nodiscard]] const std::string& name() const { return lines_.name(); }

 private:
  void add_token(std::string_view line, Sentence& sentence);
  bool check_id(std::string_view id, std::size_t words_before);

  LineReader lines_;
  std::size_t range_end_ = 0;  // the last word of the sentence's latest multiword range
  std::int64_t range_line_ = 0;
};

}  // namespace tagger
