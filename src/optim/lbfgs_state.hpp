#pragma once

#include "autodiff/optim/lbfgs.hpp"

namespace autodiff::detail {

/// All that lasts between calls, and so all that a checkpoint keeps.
struct LBFGSState {
  static constexpr Index most_history = 1000;

  /// A step s, and the change y of the gradient over it: float64 vectors of all moving weights.
  struct Pair {
    Tensor s, y;
  };

  static LBFGSState& of(const LBFGS& optimizer);

  std::vector<Parameter> parameters;
  LBFGSOptions options;
  Index steps = 0;
  std::vector<Pair> pairs;  // oldest first
  std::string moving;       // for each parameter, '1' if the pairs cover it and '0' if not
};

}  // namespace autodiff::detail
