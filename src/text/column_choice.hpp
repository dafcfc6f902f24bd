#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "text/column_profile.hpp"

namespace autodiff::text {

/// Which columns of a table, or lists of JSON Lines, have the words and the tags. They count from
/// 0.
struct ColumnChoice {
  ColumnChoice() = default;

  /// Chooses from the first cells of one or more columns. Throws ValueError if no choice fits, or
  /// if two do.
  ColumnChoice(std::span<const NamedColumn> sample, const InputOptions& options);

  /// The tags of the first of `kinds`. There may be none to replace.
  [[nodiscard]] std::optional<std::size_t> main() const { return tags[index_of(kinds.front())]; }

  /// A cell of the column for `of_kind`, as a tag. Throws ValueError for a number that has no
  /// label, for what must not be replaced, and for a tag that could not be written.
  [[nodiscard]] std::string_view tag(Column of_kind, std::string_view cell,
                                     const InputOptions& options) const;

  /// A name for a new column of that kind, which no other has, and which is not `taken`.
  [[nodiscard]] std::string new_name(Column kind, std::span<const std::string> taken = {}) const;

  /// Like "words in column 1, ner tags in column 2".
  [[nodiscard]] std::string summary(const InputOptions& options) const;

  /// The one that a flag's value names or numbers. Throws ValueError if there is none.
  [[nodiscard]] std::size_t find(const std::string& flag) const;

  std::vector<ColumnProfile> columns;
  std::size_t word = 0;
  PerColumn<std::optional<std::size_t>> tags;
  std::vector<Column> kinds{Column::upos};  ///< Of the tags to learn, to score or to replace.

  /// The columns of probabilities and runners-up that `tag` wrote for those kinds, in order.
  std::vector<std::size_t> probabilities;
};

}  // namespace autodiff::text
