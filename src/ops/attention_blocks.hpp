#pragma once

// Attention cut into blocks of bounded size, each a stack of small dense problems.

#include <vector>

#include "autodiff/kernels/attention.hpp"
#include "kernels/dropout.hpp"

namespace autodiff {

/// Whose rows an array has.
enum class Side : std::uint8_t { queries, keys };

/// Runs of queries, each in one head of one sequence, padded to one number of queries and of keys.
struct AttentionBlock {
  struct Run {
    Index head;
    Index first_query;
    Index queries;
    Index first_key;
    Index keys;
    Index lead;  // query i sees the keys up to i + lead
  };

  /// The block's rows (runs, queries or keys) in an array (N * heads, width), with -1 for padding.
  [[nodiscard]] Tensor rows(Side side, Index heads) const;

  /// How many keys each query sees, to broadcast against the scores (runs, queries, keys). It is
  /// undefined if all see all.
  [[nodiscard]] Tensor keys_seen() const;

  /// Dropout's factors (runs, queries, keys), in float64.
  [[nodiscard]] Tensor kept(const DropoutMask& mask, Index heads) const;

  std::vector<Run> runs;
  Index queries = 0;
  Index keys = 0;
};

/// Covers the queries that see any key. A block has runs of similar sizes, and about `scores`
/// scores unless a few queries alone have more. Both layouts are defined.
std::vector<AttentionBlock> attention_blocks(const Layout& queries, const Layout& keys,
                                             const AttentionOptions& options, Index scores);

}  // namespace autodiff
