#pragma once

// A linear-chain conditional random field over a ragged batch of emissions (N, K). A path y scores
//
//     start[y_1] + sum_t emissions[t, y_t] + sum_t transitions[y_(t-1), y_t] + end[y_last],
//
// for transitions (K, K), start (K) and end (K). A score of -infinity forbids the move or the tag.

#include "autodiff/core/into.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// Each sequence's negative log-likelihood (B) of the integer `tags` (N). A negative tag means
/// unlabelled, and is summed over; one past K throws ValueError. An empty sequence gives 0, and
/// one whose tags no allowed path has gives infinity.
Var crf_nll(const Var& emissions, const Var& transitions, const Var& start, const Var& end,
            const Var& tags);

/// The result of `crf_viterbi`, as Vars or Tensors.
template <class Value>
struct BestPaths {
  Value tags;    ///< int32 (N). As a Var, it has the layout of the emissions.
  Value scores;  ///< (B): 0 for an empty sequence, and -infinity if every path is forbidden.
};

/// Each sequence's best path, as constants. Ties go to the lowest last tag, and then to the lowest
/// predecessor at each step back.
BestPaths<Var> crf_viterbi(const Var& emissions, const Var& transitions, const Var& start,
                           const Var& end);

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

/// The kernels of the CRF, in `Ops`.
struct CRFOps {
  static Tensor crf_nll(const CRFScores& scores, const Tensor& tags, const Layout& layout = {});
  static void backprop_crf_nll(const Tensor& dy, const CRFScores& scores, const Tensor& tags,
                               const Layout& layout, const CRFGradients& into);

  static BestPaths<Tensor> crf_viterbi(const CRFScores& scores, const Layout& layout = {});
};

}  // namespace autodiff
