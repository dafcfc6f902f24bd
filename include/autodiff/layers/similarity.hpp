#pragma once

#include "autodiff/layers/model.hpp"

namespace autodiff {

struct CauchySimilarityOptions {
  Index in = 0;  ///< 0: inferred.
};

/// Takes two inputs (N, D), and gives 1 / (1 + sum(weight * (a - b)^2)) for each pair of rows: (N).
/// "weight" (D) starts at ones. It is made for `siamese`.
class CauchySimilarity : public Model {
 public:
  explicit CauchySimilarity(const CauchySimilarityOptions& options = {});
};

}  // namespace autodiff
