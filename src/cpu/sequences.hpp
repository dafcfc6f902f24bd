#pragma once

#include <algorithm>

#include "autodiff/core/ragged.hpp"

namespace autodiff {

/// The rows [begin, end) of one sequence.
struct RowRange {
  Index begin;
  Index end;

  [[nodiscard]] Index size() const { return end - begin; }
  [[nodiscard]] bool contains(Index row) const { return begin <= row && row < end; }
};

/// Tells which sequence a row is in, for rows that are visited in rising order from `first_row`.
class SequenceCursor {
 public:
  SequenceCursor(const Layout& layout, Index first_row) {
    const auto offsets = layout.offsets();
    end_ = &*std::upper_bound(offsets.begin(), offsets.end() - 1, first_row);
  }

  RowRange sequence_of(Index row) {
    while (*end_ <= row) ++end_;
    return {end_[-1], end_[0]};
  }

 private:
  const Index* end_;
};

/// Writes the seq2col rows [begin, end) of x, whose rows are `width` wide, to `columns`.
template <class T>
void gather_windows(const T* x, Index width, Index window, const Layout& layout, RowRange rows,
                    T* columns) {
  SequenceCursor cursor(layout, rows.begin);
  for (Index row = rows.begin; row < rows.end; ++row) {
    const RowRange sequence = cursor.sequence_of(row);
    const Index first = std::max(row - window, sequence.begin);
    const Index last = std::min(row + window, sequence.end - 1);
    columns = std::fill_n(columns, (first - (row - window)) * width, T{0});
    columns = std::copy(x + first * width, x + (last + 1) * width, columns);
    columns = std::fill_n(columns, (row + window - last) * width, T{0});
  }
}

}  // namespace autodiff
