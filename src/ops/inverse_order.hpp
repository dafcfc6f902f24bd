#pragma once

#include <iterator>
#include <vector>

namespace autodiff {

/// The permutation that undoes `order`: inverse[order[i]] = i.
template <class Number>
std::vector<Number> inverse_order(const auto& order) {
  std::vector<Number> inverse(order.size());
  for (Number place = 0; place < std::ssize(order); ++place) inverse[order[place]] = place;
  return inverse;
}

}  // namespace autodiff
