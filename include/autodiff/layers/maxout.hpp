#pragma once

#include "autodiff/layers/model.hpp"

namespace autodiff {

struct MaxoutOptions {
  Index out = 0;  ///< 0: the input's width.
  Index in = 0;   ///< 0: inferred.
  Index pieces = 3;
  bool normalize = false;  ///< Follow with LayerNorm,
  double dropout = 0;      ///< and then with Dropout.
  Initializer init = init::glorot_uniform();
};

/// Each output is the largest of several affine functions of the input. The parameters are "weight"
/// (out, pieces, in) and "bias" (out, pieces).
class Maxout : public Model {
 public:
  explicit Maxout(const MaxoutOptions& options = {});
};

}  // namespace autodiff
