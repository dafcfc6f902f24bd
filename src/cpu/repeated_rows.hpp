#pragma once

#include <vector>

#include "autodiff/core/tensor.hpp"

namespace autodiff {

/// The rows of a host matrix that occur more than once, bit for bit, as the vectors of common words
/// do. Finding them takes linear time on any input, for which a few repeats may go unnoticed.
class RepeatedRows {
 public:
  /// None.
  RepeatedRows() = default;
  explicit RepeatedRows(const Tensor& x);

  /// One row number for each set of equal rows.
  [[nodiscard]] const std::vector<std::int32_t>& examples() const { return examples_; }

  /// The row's place among the examples, or -1 if it is in no set.
  [[nodiscard]] Index set_of(Index row) const { return sets_.empty() ? -1 : sets_[row]; }

 private:
  std::vector<std::int32_t> examples_;
  std::vector<std::int32_t> sets_;
};

}  // namespace autodiff
