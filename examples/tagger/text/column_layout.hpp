#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "tagger/text/fields.hpp"
#include "tagger/text/line_reader.hpp"
#include "tagger/text/sentence_reader.hpp"

namespace tagger {

/// What the columns of a file are. They count from 0.
struct ColumnLayout {
  static constexpr std::size_t max_columns = 1000;

  /// Looks at the first sentence, without taking it from `lines`, for what `options` leave open.
  static ColumnLayout guess(LineReader& lines, const InputOptions& options);

  void split(std::string_view line, Fields& fields) const;

  /// Whether a line has these columns. Empty ones may follow, as spreadsheets write them.
  [[nodiscard]] bool fits(const Fields& fields) const;

  /// Whether a line is a comment or the start of a document. "#" and "#tag" may well be words.
  [[nodiscard]] bool is_remark(std::string_view line, const Fields& fields) const;

  bool has_tabs = false;
  bool has_ids = false;  ///< The first column numbers the words.
  std::size_t columns = 2;
  std::size_t own_columns = 2;  ///< Those before the probabilities that `tag` added, if it did.
  std::size_t word = 0;
  std::optional<std::size_t> tag = 1;
};

/// CoNLL-2003's line between documents.
bool is_document_start(std::string_view line);

/// Like "0.9500", as `tag` writes them.
bool is_probability(std::string_view field);

}  // namespace tagger
