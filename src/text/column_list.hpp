#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "text/column_profile.hpp"

namespace autodiff::text {

/// Candidate columns, narrowed by one test after another.
class ColumnList {
 public:
  explicit ColumnList(std::span<const ColumnProfile> columns) {
    for (const ColumnProfile& column : columns) columns_.push_back(&column);
  }

  using Test = std::function<bool(const ColumnProfile&)>;

  /// The first that passes; null if none does.
  [[nodiscard]] const ColumnProfile* find(const Test& test) const {
    const auto found = std::ranges::find_if(columns_, [&](auto* column) { return test(*column); });
    return found == columns_.end() ? nullptr : *found;
  }

  ColumnList& keep(const Test& test) {
    std::erase_if(columns_, [&](auto* column) { return !test(*column); });
    return *this;
  }

  /// Keeps those that pass, unless none does.
  ColumnList& prefer(const Test& test) { return find(test) != nullptr ? keep(test) : *this; }

  /// Drops those that pass, unless all do.
  ColumnList& avoid(const Test& test) { return prefer(std::not_fn(test)); }

  /// Null if none is left. If several are, throws a ValueError that names two, each with its flag.
  /// `what` is "word" or "tag".
  [[nodiscard]] const ColumnProfile* only(std::string_view what) const {
    if (size() > 1) refuse_both(what, *columns_[0], *columns_[1]);
    return size() == 0 ? nullptr : columns_[0];
  }

  [[nodiscard]] std::size_t size() const { return columns_.size(); }
  [[nodiscard]] const ColumnProfile& front() const { return *columns_.front(); }
  [[nodiscard]] const ColumnProfile& back() const { return *columns_.back(); }

 private:
  std::vector<const ColumnProfile*> columns_;
};

}  // namespace autodiff::text
