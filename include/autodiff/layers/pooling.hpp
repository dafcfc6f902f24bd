#pragma once

// Layers that turn a ragged batch into one row for each sequence, and a weighting for them.

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// Each sequence's sum, as `reduce_sum` gives it: zeros for an empty one.
class SumPooling : public Model {
 public:
  SumPooling();
};

/// Each sequence's mean, as `reduce_mean` gives it: zeros for an empty one.
class MeanPooling : public Model {
 public:
  MeanPooling();
};

/// Each sequence's column maxima, as `reduce_max` gives them. An empty one is an error.
class MaxPooling : public Model {
 public:
  MaxPooling();
};

/// Each sequence's first row. An empty one is an error.
class FirstPooling : public Model {
 public:
  FirstPooling();
};

/// Each sequence's last row. An empty one is an error.
class LastPooling : public Model {
 public:
  LastPooling();
};

/// The width and the first query of a ParametricAttention.
struct ParametricAttentionOptions {
  Index in = 0;                                 ///< The input's width. 0: inferred.
  Initializer init = init::uniform(-0.1, 0.1);  ///< For the query.
};

/// Scales each row by the softmax, over its sequence, of its product with a learned query: "weight"
/// (1, in). Follow it with SumPooling for a weighted mean.
class ParametricAttention : public Model {
 public:
  explicit ParametricAttention(const ParametricAttentionOptions& options = {});
};

}  // namespace autodiff
