#pragma once

#include <span>
#include <vector>

#include "autodiff/core/ragged.hpp"

namespace autodiff {

/// A ragged batch's rows in the order that a recurrence visits them, without padding: step by step,
/// and within a step from the longest sequence to the shortest. A sequence's *rank* is its place in
/// that order, so the sequences that are still running are always the first few ranks.
class TimeMajor {
 public:
  explicit TimeMajor(const Layout& layout);

  [[nodiscard]] Index count() const { return std::ssize(sequences_); }
  [[nodiscard]] Index rows() const { return starts_.back(); }

  /// A rank's place in the caller's batch.
  [[nodiscard]] Index sequence(Index rank) const { return sequences_[rank]; }
  [[nodiscard]] Index length(Index rank) const { return layout_.length(sequences_[rank]); }

  /// Where a step's rows start, and how many sequences reach it.
  [[nodiscard]] Index start(Index step) const { return starts_[step]; }
  [[nodiscard]] Index running(Index step) const { return starts_[step + 1] - starts_[step]; }

  /// For each row in this order, its row in the batch. In reverse, a sequence starts at its last
  /// row.
  [[nodiscard]] std::span<const std::int32_t> batch_rows(bool reverse) const {
    return reverse ? reverse_rows_ : forward_rows_;
  }

  /// `parts + 1` ranks that cut the sequences into runs with about equally many rows.
  [[nodiscard]] std::vector<Index> split(Index parts) const;

 private:
  Layout layout_;
  std::vector<Index> sequences_;
  std::vector<Index> starts_;
  std::vector<std::int32_t> forward_rows_;
  std::vector<std::int32_t> reverse_rows_;
};

}  // namespace autodiff
