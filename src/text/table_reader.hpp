#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "text/sentence_builder.hpp"
#include "text/sentence_reader.hpp"
#include "text/table_layout.hpp"

namespace autodiff::text {

/// Reads a word from each row. A blank row ends a sentence, unless a column tells them apart.
class TableReader final : public SentenceReader {
 public:
  /// Looks at the first lines, for what `options` leave open.
  TableReader(LineReader lines, InputOptions options);

  bool read(Sentence& sentence) override;

  [[nodiscard]] const std::string& name() const override { return lines_.name(); }
  [[nodiscard]] InputFormat format() const override { return InputFormat::columns; }
  [[nodiscard]] std::optional<Column> column() const override { return layout_.choice.kind; }

 private:
  enum class Kind { title, header, blank, comment, document, multiword, word };

  bool next_row();
  [[nodiscard]] Kind kind_of_row() const;
  [[nodiscard]] bool is_remark() const;
  void check_row() const;
  [[nodiscard]] bool begins_sentence() const;
  void add_word(SentenceBuilder& sentence);
  [[nodiscard]] std::string_view slot_in(std::string_view row) const;
  std::string_view with_room_for_tags(std::string_view new_cell);

  LineReader lines_;
  InputOptions options_;
  TableLayout layout_;
  char separator_;  // for cells that are added

  Row row_;
  Kind kind_ = Kind::title;
  std::int64_t line_number_ = 0;  // where the row starts
  bool is_held_ = false;          // for the next sentence

  std::string header_;
  std::string last_sentence_cell_;
  std::size_t last_id_ = 0;
  std::string rewritten_;
};

}  // namespace autodiff::text
