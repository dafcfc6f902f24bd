#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "text/sentence_builder.hpp"
#include "text/sentence_reader.hpp"

namespace autodiff::text {

/// Reads CoNLL-U a sentence at a time. What has one plain meaning is read, even if the standard
/// forbids it (extra blank lines, a misplaced comment, an empty HEAD); what leaves the words or
/// their tags in doubt is a FileError that reads "file:line: cause".
class ConlluReader final : public SentenceReader {
 public:
  /// Opens a file or a pipe; "-" is standard input.
  explicit ConlluReader(const std::string& path) : ConlluReader(LineReader(path)) {}
  explicit ConlluReader(LineReader lines, const std::string& entity_key = InputOptions().misc_key)
      : lines_(std::move(lines)), entity_prefix_(entity_key + "=") {}

  /// Every line that is not blank is part of some sentence.
  bool read(Sentence& sentence) override;

  [[nodiscard]] const std::string& name() const override { return lines_.name(); }
  [[nodiscard]] InputFormat format() const override { return InputFormat::conllu; }

 private:
  void add_token(std::string_view line, SentenceBuilder& sentence);
  bool check_id(std::string_view id, std::size_t words_before);

  LineReader lines_;
  std::string entity_prefix_;
  std::string unescaped_;
  bool has_tokens_ = false;
  std::size_t range_end_ = 0;  // the last word of the sentence's latest multiword range
  std::int64_t range_line_ = 0;
  bool space_after_range_ = true;
};

}  // namespace autodiff::text
