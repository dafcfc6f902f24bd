#pragma once

#include "autodiff/layers/model.hpp"

namespace autodiff {

// Each pooling turns a ragged batch into one row per sequence, as the op of its name does:
// `reduce_sum` and so on. An empty sequence gives zeros in the first two, and an error in the rest.

class SumPooling : public Model {
 public:
  SumPooling();
};

class MeanPooling : public Model {
 public:
  MeanPooling();
};

class MaxPooling : public Model {
 public:
  MaxPooling();
};

class FirstPooling : public Model {
 public:
  FirstPooling();
};

class LastPooling : public Model {
 public:
  LastPooling();
};

struct ParametricAttentionOptions {
  Index in = 0;  ///< 0: inferred.
  Initializer init = init::uniform(-0.1, 0.1);
};

/// Scales each row by the softmax, over its sequence, of its product with a learned query: "weight"
/// (1, in). Follow it with SumPooling for a weighted mean.
class ParametricAttention : public Model {
 public:
  explicit ParametricAttention(const ParametricAttentionOptions& options = {});
};

}  // namespace autodiff
