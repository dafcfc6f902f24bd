#pragma once

// The maxout layer.

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// The sizes of a Maxout, and the layers that follow it.
struct MaxoutOptions {
  Index out = 0;                              ///< The output's width. 0: the input's.
  Index in = 0;                               ///< The input's width. 0: inferred.
  Index pieces = 3;                           ///< The number of affine functions for each output.
  bool normalize = false;                     ///< Follow with a LayerNorm, named "norm".
  double dropout = 0;                         ///< The rate of a Dropout that comes last.
  Initializer init = init::glorot_uniform();  ///< For the weight.
};

/// Each output is the largest of several affine functions of the input. The parameters are "weight"
/// (out, pieces, in) and "bias" (out, pieces).
class Maxout : public Model {
 public:
  explicit Maxout(const MaxoutOptions& options = {});
};

}  // namespace autodiff
