#pragma once

// Position encoding, self-attention and the transformer block.

#include "autodiff/detail/option.hpp"
#include "autodiff/layers/model.hpp"
#include "autodiff/ops/position.hpp"

namespace autodiff {

/// Adds the sinusoidal encoding of each row's position in its sequence: the `add_positions` op.
class PositionEncoding : public Model {
 public:
  explicit PositionEncoding(const PositionOptions& options = {});
};

/// The widths, heads and mask of SelfAttention.
struct SelfAttentionOptions {
  Index out = 0;                              ///< The output's width. 0: the input's.
  Index in = 0;                               ///< The input's width. 0: inferred.
  Index heads = 1;                            ///< The number of heads, which must divide `out`.
  bool causal = false;                        ///< A row attends to no later row.
  Initializer init = init::glorot_uniform();  ///< For the four weights.
};

/// Multi-head attention within each sequence, between the Linear layers "query", "key" and "value"
/// and the Linear layer "output". Given two inputs of one width, the first attends to the second.
class SelfAttention : public Model {
 public:
  explicit SelfAttention(const SelfAttentionOptions& options = {});
};

/// The widths, heads, dropout and mask of a TransformerBlock.
struct TransformerBlockOptions {
  Index in = 0;         ///< The width of the input and the output. 0: inferred.
  Index heads = 1;      ///< The number of heads, which must divide the width.
  Index hidden = 0;     ///< The width of the feed-forward layer. 0: four times the input's.
  double dropout = 0;   ///< The rate at the end of each branch.
  bool causal = false;  ///< A row attends to no later row.
  /// That of both LayerNorms.
  detail::Option<double> epsilon = detail::Default{1e-8};
  Initializer init = init::glorot_uniform();  ///< For the weights of the Linear layers.
};

/// A pre-norm block of two residual branches, each of which ends in dropout. "attention" has the
/// layers "norm" and "self"; "feed_forward" has "norm", "hidden", gelu and "output".
class TransformerBlock : public Model {
 public:
  explicit TransformerBlock(const TransformerBlockOptions& options = {});
};

}  // namespace autodiff
