#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "autodiff/core/dtype.hpp"

namespace tagger {

/// The indices of `counts`, by falling count. Ties keep their order, so a model is repeatable.
inline std::vector<autodiff::Index> commonest_first(std::span<const autodiff::Index> counts) {
  std::vector<autodiff::Index> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](auto place) { return counts[place]; });
  return order;
}

}  // namespace tagger
