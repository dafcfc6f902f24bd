#pragma once

// Scaled dot-product attention over ragged batches.

#include "autodiff/core/into.hpp"
#include "autodiff/kernels/attention.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// softmax(Q K^T / sqrt(d)) V within each sequence and each head, whose queries are d wide.
/// Queries (N, D), keys (M, D) and values (M, E) give (N, E), with the layout of the queries.
/// Keys and values share a layout, which may differ from the queries' in the lengths but not in the
/// number of sequences. A query that sees no key gives zeros. Memory is linear in N and M, for
/// derivatives of every order too.
Var attention(const Var& queries, const Var& keys, const Var& values,
              const AttentionOptions& options = {});

/// The kernels of attention, in `Ops`.
struct AttentionOps {
  static AttentionResult attention(const AttentionInputs& inputs,
                                   const AttentionOptions& options = {});
  static void backprop_attention(const Tensor& dy, const AttentionInputs& inputs,
                                 const AttentionResult& result, const AttentionOptions& options,
                                 Into dqueries, Into dkeys, Into dvalues);
};

}  // namespace autodiff
