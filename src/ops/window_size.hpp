#pragma once

#include "ops/check.hpp"

namespace autodiff {

/// The number of rows that a window spans, 2 * window + 1.
inline Index window_span(const Check& check, Index window) {
  constexpr Index max_window = Index{1} << 30;
  if (window < 0 || window > max_window) {
    check.fail<ValueError>("the window must be from 0 to 2^30, not {}", window);
  }
  return 2 * window + 1;
}

}  // namespace autodiff
