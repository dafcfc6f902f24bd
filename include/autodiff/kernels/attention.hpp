#pragma once

// What the ops of ops/attention.hpp share with their kernels.

#include <cstdint>

#include "autodiff/core/ragged.hpp"
#include "autodiff/core/tensor.hpp"

namespace autodiff {

/// The heads, the mask and the dropout of `attention`.
struct AttentionOptions {
  /// Each head has an equal share of adjacent columns.
  Index heads = 1;

  /// A query sees no key after its own place. A sequence's last query has the place of its last
  /// key, so a decoder can pass only its newest queries, with all the keys so far.
  bool causal = false;

  /// The rate at which the softmax's results are dropped: on a tape in training, and always in
  /// `Ops`.
  double dropout = 0;
};

/// The operands of `Ops::attention`.
struct AttentionInputs {
  Tensor queries = {};            ///< (N, D).
  Tensor keys = {};               ///< (M, D).
  Tensor values = {};             ///< (M, E).
  Layout query_layout = {};       ///< Undefined for one sequence.
  Layout key_layout = {};         ///< That of the keys and the values.
  std::uint64_t dropout_key = 0;  ///< Fixes the dropout's mask.
};

/// What `Ops::attention` gives, and its backprop needs.
struct AttentionResult {
  Tensor y;  ///< (N, E).

  /// (2, heads, N): each query's largest product with a key, and 1 over its softmax's sum. This is
  /// the log-sum-exp in two parts, because a large score would round the second away.
  Tensor normalizers;
};

}  // namespace autodiff
