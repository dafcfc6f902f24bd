#pragma once

// A learnt similarity of two inputs.

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// The width of a CauchySimilarity's inputs.
struct CauchySimilarityOptions {
  Index in = 0;  ///< The input's width. 0: inferred.
};

/// Takes two inputs (N, D), and gives 1 / (1 + sum(weight * (a - b)^2)) for each pair of rows: (N).
/// "weight" (D) starts at ones. It is made for `siamese`.
class CauchySimilarity : public Model {
 public:
  explicit CauchySimilarity(const CauchySimilarityOptions& options = {});
};

}  // namespace autodiff
