#pragma once

// The plain dense layer.

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// The widths and first weights of a Linear.
struct LinearOptions {
  Index out = 0;                              ///< The output's width. 0: the input's.
  Index in = 0;                               ///< The input's width. 0: inferred.
  bool bias = true;                           ///< Whether to add b, which starts at zero.
  Initializer init = init::glorot_uniform();  ///< For the weight.
};

/// x W^T + b, with the parameters "weight" (out, in) and "bias" (out).
class Linear : public Model {
 public:
  explicit Linear(const LinearOptions& options = {});
};

}  // namespace autodiff
