#pragma once

// What the ops of ops/crf.hpp share with their kernels.

#include "autodiff/core/into.hpp"
#include "autodiff/core/tensor.hpp"

namespace autodiff {

/// The result of `crf_viterbi`, as Vars or Tensors.
template <class Value>
struct BestPaths {
  Value tags;    ///< int32 (N). As a Var, it has the layout of the emissions.
  Value scores;  ///< (B): 0 for an empty sequence, and -infinity if every path is forbidden.
};

/// The operands of the CRF's kernels.
struct CRFScores {
  Tensor emissions;    ///< (N, K).
  Tensor transitions;  ///< (K, K), from the row's tag to the column's.
  Tensor start;        ///< (K), for a sequence's first tag.
  Tensor end;          ///< (K), for its last.
};

/// Where the gradient of each of the CRFScores goes.
struct CRFGradients {
  Into emissions = {};    ///< (N, K).
  Into transitions = {};  ///< (K, K).
  Into start = {};        ///< (K).
  Into end = {};          ///< (K).
};

}  // namespace autodiff
