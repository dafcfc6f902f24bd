#pragma once

// A linear-chain conditional random field over a ragged batch of emissions (N, K). A path y scores
//
//     start[y_1] + sum_t emissions[t, y_t] + sum_t transitions[y_(t-1), y_t] + end[y_last],
//
// for transitions (K, K), start (K) and end (K). A score of -infinity forbids the move or the tag.

#include "autodiff/core/into.hpp"
#include "autodiff/kernels/crf.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// Each sequence's negative log-likelihood (B) of the integer `tags` (N). A negative tag means
/// unlabelled, and is summed over; one past K throws ValueError. An empty sequence gives 0, and
/// one whose tags no allowed path has gives infinity. Forward mode and higher derivatives keep N
/// K^2 numbers.
Var crf_nll(const Var& emissions, const Var& transitions, const Var& start, const Var& end,
            const Var& tags);

/// Each sequence's best path, as constants. Ties go to the lowest last tag, and then to the lowest
/// predecessor at each step back.
BestPaths<Var> crf_viterbi(const Var& emissions, const Var& transitions, const Var& start,
                           const Var& end);

/// The kernels of the CRF, in `Ops`.
struct CRFOps {
  static Tensor crf_nll(const CRFScores& scores, const Tensor& tags, const Layout& layout = {});
  static void backprop_crf_nll(const Tensor& dy, const CRFScores& scores, const Tensor& tags,
                               const Layout& layout, const CRFGradients& into);

  static BestPaths<Tensor> crf_viterbi(const CRFScores& scores, const Layout& layout = {});
};

}  // namespace autodiff
