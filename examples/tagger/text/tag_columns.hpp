#pragma once

#include <span>

#include "tagger/text/column_list.hpp"

namespace tagger {

/// Finds tags among the columns beside the words. What it does not find is null, and where there
/// are two readings it throws ValueError.
class TagColumns {
 public:
  TagColumns(std::span<const ColumnProfile> columns, const ColumnProfile& words,
             const InputOptions& options);

  /// Those to learn, to score or to replace.
  [[nodiscard]] const ColumnProfile* main() const;

  /// Those that the file is about, whatever their kind.
  [[nodiscard]] const ColumnProfile* usual() const { return usual_among(candidates_); }

  /// The best of one kind.
  [[nodiscard]] ColumnList of_kind(Column kind) const;

 private:
  [[nodiscard]] const ColumnProfile* usual_among(ColumnList list) const;
  [[nodiscard]] const ColumnProfile* empty_column() const;

  const InputOptions& options_;
  ColumnList candidates_;
  bool has_names_;
  bool starts_with_ids_;
};

}  // namespace tagger
