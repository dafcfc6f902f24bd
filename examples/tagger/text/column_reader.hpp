#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tagger/text/column_layout.hpp"
#include "tagger/text/sentence_builder.hpp"
#include "tagger/text/sentence_reader.hpp"

namespace tagger {

/// Reads a word on each line, with a blank line between sentences. A sentence's text is ready to be
/// tagged again: old probabilities are gone, and there is a column for the tag.
class ColumnReader final : public SentenceReader {
 public:
  /// Throws ValueError if the words and the tags are given the same column.
  explicit ColumnReader(LineReader lines, const InputOptions& options = {});

  bool read(Sentence& sentence) override;

  [[nodiscard]] const std::string& name() const override { return lines_.name(); }
  [[nodiscard]] InputFormat format() const override { return InputFormat::columns; }

 private:
  void add_row(std::string_view line, SentenceBuilder& sentence);
  void check_id(bool is_first);

  LineReader lines_;
  InputOptions options_;
  bool has_layout_ = false;
  ColumnLayout layout_;
  Fields fields_;  // of the latest line
  std::string widened_;
  std::size_t last_id_ = 0;
};

}  // namespace tagger
