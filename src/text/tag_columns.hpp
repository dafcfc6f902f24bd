#pragma once

#include <span>

#include "text/column_list.hpp"

namespace autodiff::text {

/// Finds tags among the columns beside the words. Each function returns null if it finds none, and
/// throws ValueError if two columns fit.
class TagColumns {
 public:
  TagColumns(std::span<const ColumnProfile> columns, const ColumnProfile& words,
             const InputOptions& options);

  /// The tags to learn, to score or to replace.
  [[nodiscard]] const ColumnProfile* main() const;

  /// The file's main tags, whatever their kind.
  [[nodiscard]] const ColumnProfile* usual() const { return usual_among(candidates_); }

  /// The best of one kind.
  [[nodiscard]] ColumnList of_kind(Column kind) const;

 private:
  [[nodiscard]] const ColumnProfile* usual_among(ColumnList list) const;
  [[nodiscard]] const ColumnProfile* empty_column() const;

  const InputOptions& options_;
  ColumnList others_;      // all but the words
  ColumnList candidates_;  // those that may hold parts of speech or entities
  bool has_names_;
  bool starts_with_ids_;
};

}  // namespace autodiff::text
