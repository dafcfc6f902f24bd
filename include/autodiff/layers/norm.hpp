#pragma once

// Layers that normalize each row.

#include <optional>

#include "autodiff/detail/option.hpp"
#include "autodiff/layers/model.hpp"

namespace autodiff {

/// The width and the epsilon of a LayerNorm.
struct LayerNormOptions {
  Index in = 0;  ///< The input's width. 0: inferred.

  /// Added to the variance. PyTorch's files do not record the epsilon that they were trained with,
  /// so `load` refuses them unless this is given.
  detail::Option<double> epsilon = detail::Default{1e-8};
};

/// Normalizes each row, then scales it by "weight" (ones at first) and adds "bias".
class LayerNorm : public Model {
 public:
  explicit LayerNorm(const LayerNormOptions& options = {});
};

/// The width and the epsilon of an RMSNorm.
struct RMSNormOptions {
  Index in = 0;  ///< The input's width. 0: inferred.

  /// Added to the mean square. By default the machine epsilon of the type, as in PyTorch.
  std::optional<double> epsilon = {};
};

/// Divides each row by its root mean square, then scales it by "weight" (ones at first).
class RMSNorm : public Model {
 public:
  explicit RMSNorm(const RMSNormOptions& options = {});
};

}  // namespace autodiff
