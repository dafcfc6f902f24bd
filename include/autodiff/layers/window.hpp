#pragma once

// Windows over sequences.

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// How far a Seq2Col looks.
struct Seq2ColOptions {
  Index window = 1;  ///< Neighbours on each side.
};

/// Puts each row beside its neighbours in the same sequence, which multiplies the width by
/// 2 * window + 1. Followed by a dense layer, it is a convolution.
class Seq2Col : public Model {
 public:
  explicit Seq2Col(const Seq2ColOptions& options = {});
};

}  // namespace autodiff
