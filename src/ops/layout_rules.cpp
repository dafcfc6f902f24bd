#include "ops/layout_rules.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace autodiff {

bool within_one_sequence(const Layout& layout, Index first, Index last) {
  const auto offsets = layout.offsets();
  return first > last || last < *std::ranges::upper_bound(offsets, first);
}

Layout reshaped(const Layout& layout, Index rows) {
  if (rows == layout.rows()) return layout;
  if (rows == 0 || layout.rows() == 0 || rows > std::numeric_limits<std::int32_t>::max()) return {};
  const Index groups = std::gcd(rows, layout.rows());
  const Index before = layout.rows() / groups;  // old rows that fill a whole number of new ones
  std::vector<Index> lengths = layout.lengths();
  for (Index& length : lengths) {
    if (length % before != 0) return {};
    length = length / before * (rows / groups);
  }
  return Layout(lengths);
}

}  // namespace autodiff
