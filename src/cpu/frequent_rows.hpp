#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "kernels/embedding.hpp"

namespace autodiff {

/// The rows of a table that are looked up more than `most_narrow_terms` times. The cost of finding
/// them grows with the number of lookups, not with the size of the table.
class FrequentRows {
 public:
  explicit FrequentRows(std::span<const Index> indices);

  [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }

  /// The row's index in `rows()`, or -1.
  [[nodiscard]] Index place_of(Index row) const {
    if (rows_.empty() || !may_be_frequent(row)) return -1;
    const auto found = places_.find(row);
    return found == places_.end() ? -1 : found->second;
  }

 private:
  [[nodiscard]] std::size_t bucket_of(Index row) const {
    return static_cast<std::uint64_t>(row) * 0x9e3779b97f4a7c15 >> shift_;
  }
  [[nodiscard]] bool may_be_frequent(Index row) const {
    return bucket_counts_[bucket_of(row)] > most_narrow_terms;
  }

  int shift_ = 0;
  std::vector<Index> bucket_counts_;  // lookups by hash: rules out most rows without the map
  std::unordered_map<Index, Index> places_;
  std::vector<Index> rows_;
};

}  // namespace autodiff
