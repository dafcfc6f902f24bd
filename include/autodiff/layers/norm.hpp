#pragma once

#include "autodiff/detail/option.hpp"
#include "autodiff/layers/model.hpp"

namespace autodiff {

struct LayerNormOptions {
  Index in = 0;  ///< 0: inferred.

  /// PyTorch's files do not hold theirs, so `load` refuses them unless this is given.
  detail::Option<double> epsilon = detail::Default{1e-8};
};

/// Normalizes each row, then scales it by "weight" (ones at first) and adds "bias".
class LayerNorm : public Model {
 public:
  explicit LayerNorm(const LayerNormOptions& options = {});
};

}  // namespace autodiff
