#pragma once

#include "autodiff/layers/model.hpp"

namespace autodiff {

struct LinearOptions {
  Index out = 0;  ///< 0: the input's width.
  Index in = 0;   ///< 0: inferred.
  bool bias = true;
  Initializer init = init::glorot_uniform();
};

/// x W^T + b, with the parameters "weight" (out, in) and "bias" (out).
class Linear : public Model {
 public:
  explicit Linear(const LinearOptions& options = {});
};

}  // namespace autodiff
