#include "kernels/time_major.hpp"

#include <algorithm>
#include <numeric>

namespace autodiff {

TimeMajor::TimeMajor(const Layout& layout)
    : layout_(layout),
      sequences_(layout.count()),
      starts_(layout.max_length() + 1),
      forward_rows_(layout.rows()),
      reverse_rows_(layout.rows()) {
  const auto offsets = layout.offsets();
  const auto length_of = [&](Index sequence) { return offsets[sequence + 1] - offsets[sequence]; };
  std::iota(sequences_.begin(), sequences_.end(), 0);
  std::stable_sort(sequences_.begin(), sequences_.end(),
                   [&](Index a, Index b) { return length_of(a) > length_of(b); });
  Index row = 0;
  for (Index step = 0; step < layout.max_length(); ++step) {
    for (const Index sequence : sequences_) {
      if (length_of(sequence) <= step) break;
      forward_rows_[row] = static_cast<std::int32_t>(offsets[sequence] + step);
      reverse_rows_[row++] = static_cast<std::int32_t>(offsets[sequence + 1] - 1 - step);
    }
    starts_[step + 1] = row;
  }
}

std::vector<Index> TimeMajor::split(Index parts) const {
  std::vector<Index> cuts{0};
  Index rank = 0;
  Index covered = 0;
  for (Index part = 1; part < parts; ++part) {
    while (covered * parts < part * rows()) covered += length(rank++);
    cuts.push_back(rank);
  }
  cuts.push_back(count());
  return cuts;
}

}  // namespace autodiff
