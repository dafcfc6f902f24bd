#pragma once

#include <vector>

#include "autodiff/core/tensor.hpp"

namespace autodiff {

/// The rows of a host matrix that occur more than once, bit for bit, as the vectors of common words
/// do. The search takes linear time on any input, at the price of possibly missing a few repeats.
class RepeatedRows {
 public:
  /// No repeated rows.
  RepeatedRows() = default;
  explicit RepeatedRows(const Tensor& x);

  /// One row number for each set of equal rows.
  [[nodiscard]] const std::vector<std::int32_t>& examples() const { return examples_; }

  /// The index in `examples()` of the row's set, or -1 if it is in none.
  [[nodiscard]] Index set_of(Index row) const { return sets_.empty() ? -1 : sets_[row]; }

 private:
  std::vector<std::int32_t> examples_;
  std::vector<std::int32_t> sets_;
};

}  // namespace autodiff
