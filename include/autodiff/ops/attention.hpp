#pragma once

// Scaled dot-product attention over ragged batches.

#include "autodiff/core/into.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The heads and the mask of `attention`.
struct AttentionOptions {
  /// Each head has an equal share of adjacent columns.
  Index heads = 1;

  /// A query sees no key after its own place. A sequence's last query has the place of its last
  /// key, so a decoder can pass only its newest queries, with all the keys so far.
  bool causal = false;
};

/// softmax(Q K^T / sqrt(d)) V within each sequence and each head, whose queries are d wide.
/// Queries (N, D), keys (M, D) and values (M, E) give (N, E), with the layout of the queries.
/// Keys and values share a layout, which may differ from the queries' in the lengths but not in the
/// number of sequences. A query that sees no key gives zeros. Memory is linear in N and M.
Var attention(const Var& queries, const Var& keys, const Var& values,
              const AttentionOptions& options = {});

/// The operands of `Ops::attention`.
struct AttentionInputs {
  Tensor queries = {};       ///< (N, D).
  Tensor keys = {};          ///< (M, D).
  Tensor values = {};        ///< (M, E).
  Layout query_layout = {};  ///< Undefined for one sequence.
  Layout key_layout = {};    ///< That of the keys and the values.
};

/// What `Ops::attention` gives, and its backprop needs.
struct AttentionResult {
  Tensor y;  ///< (N, E).

  /// (2, heads, N): each query's largest product with a key, and 1 over its softmax's sum. This is
  /// the log-sum-exp in two parts, because a large score would round the second away.
  Tensor normalizers;
};

/// The kernels of attention, in `Ops`.
struct AttentionOps {
  static AttentionResult attention(const AttentionInputs& inputs,
                                   const AttentionOptions& options = {});
  static void backprop_attention(const Tensor& dy, const AttentionInputs& inputs,
                                 const AttentionResult& result, const AttentionOptions& options,
                                 Into dqueries, Into dkeys, Into dvalues);
};

}  // namespace autodiff
