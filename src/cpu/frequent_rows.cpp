#include "cpu/frequent_rows.hpp"

#include <algorithm>
#include <bit>

namespace autodiff {

FrequentRows::FrequentRows(std::span<const Index> indices) {
  if (std::ssize(indices) <= most_narrow_terms) return;
  bucket_counts_.resize(std::bit_ceil(indices.size() / 32));
  shift_ = 64 - std::countr_zero(bucket_counts_.size());
  for (const Index row : indices) bucket_counts_[bucket_of(row)] += row >= 0 ? 1 : 0;
  if (*std::max_element(bucket_counts_.begin(), bucket_counts_.end()) <= most_narrow_terms) return;

  std::unordered_map<Index, Index> counts;
  for (const Index row : indices) {
    if (row < 0 || !may_be_frequent(row) || counts[row]++ != most_narrow_terms) continue;
    places_[row] = std::ssize(rows_);
    rows_.push_back(row);
  }
}

}  // namespace autodiff
