#pragma once

#include <optional>
#include <string>

#include "text/column_choice.hpp"
#include "text/json_record.hpp"
#include "text/sentence_builder.hpp"
#include "text/sentence_reader.hpp"

namespace autodiff::text {

/// Reads a sentence from each line of JSON Lines. The lists in its object are the columns.
class JsonReader final : public SentenceReader {
 public:
  /// Looks at the first lines, for what `options` leave open.
  JsonReader(LineReader lines, InputOptions options);

  bool read(Sentence& sentence) override;

  [[nodiscard]] const std::string& name() const override { return lines_.name(); }
  [[nodiscard]] InputFormat format() const override { return InputFormat::jsonl; }
  [[nodiscard]] std::optional<Column> column() const override { return choice_.kind; }

 private:
  void choose_columns();
  void make_room_for_tags(JsonRecord& record);
  void add_words(const JsonRecord& record, SentenceBuilder& sentence) const;

  LineReader lines_;
  InputOptions options_;
  ColumnChoice choice_;
  std::string tags_key_;
  std::string probabilities_prefix_;
  std::string line_;
};

}  // namespace autodiff::text
