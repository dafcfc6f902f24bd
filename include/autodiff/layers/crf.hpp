#pragma once

// A conditional random field as a last layer.

#include <functional>

#include "autodiff/layers/model.hpp"
#include "autodiff/ops/loss.hpp"

namespace autodiff {

/// The tags of a CRF, and the moves between them.
struct CRFOptions {
  Index in = 0;  ///< The number of tags. 0: inferred.

  /// Whether tag `to` may follow tag `from`, where -1 stands for the start or the end of the
  /// sequence. By default every move is allowed.
  std::function<bool(Index from, Index to)> allow = {};

  Initializer init = init::zeros();  ///< For its parameters.
};

/// A linear-chain conditional random field, with the parameters "transitions" (K, K), "start" (K)
/// and "end" (K). Run as a model it passes its input through, so put it at the end of the chain
/// that makes the emissions (N, K): it is then initialized, trained and saved with the rest.
class CRF : public Model {
 public:
  explicit CRF(const CRFOptions& options = {});

  /// `crf_nll` of the tags (N), reduced over the sequences. A negative tag means unlabelled.
  [[nodiscard]] Var loss(const Var& emissions, const Var& tags,
                         const LossOptions& options = {}) const;

  /// The int32 tags of each sequence's best path. The emissions need not be on a tape.
  [[nodiscard]] Ragged decode(const Var& emissions) const;

  /// Each tag's probability at each row (N, K), over all paths. The emissions need not be on a
  /// tape.
  [[nodiscard]] Ragged marginals(const Var& emissions) const;
};

}  // namespace autodiff
