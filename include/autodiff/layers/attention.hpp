#pragma once

// Position encoding, self-attention and the transformer block.

#include <functional>

#include "autodiff/detail/option.hpp"
#include "autodiff/layers/model.hpp"
#include "autodiff/ops/position.hpp"

namespace autodiff {

/// Adds the sinusoidal encoding of each row's position in its sequence: the `add_positions` op.
class PositionEncoding : public Model {
 public:
  explicit PositionEncoding(const PositionOptions& options = {});
};

/// The table of a PositionEmbed.
struct PositionEmbedOptions {
  Index rows = 0;  ///< The rows of the table. Required.
  Index in = 0;    ///< The width of the input and the output. 0: inferred.
  Initializer init = init::uniform(-0.1, 0.1);  ///< For the table.
};

/// Adds a learned vector for each row's position in its sequence, from the parameter "weight"
/// (rows, in). A sequence that runs past the table is a ShapeError. Called as `model(x,
/// positions)`, it takes each row's position from the integers (N) in place of that.
class PositionEmbed : public Model {
 public:
  explicit PositionEmbed(const PositionEmbedOptions& options);
};

/// The widths, heads, mask and dropout of SelfAttention.
struct SelfAttentionOptions {
  Index out = 0;                              ///< The output's width. 0: the input's.
  Index in = 0;                               ///< The input's width. 0: inferred.
  Index heads = 1;                            ///< The number of heads, which must divide `out`.
  bool causal = false;                        ///< A row attends to no later row.
  Initializer init = init::glorot_uniform();  ///< For the four weights.
  double dropout = 0;  ///< In training, the rate at which the softmax's results are dropped.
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
  double attention_dropout = 0;               ///< The rate inside SelfAttention.
  /// Normalize after each residual sum, as BERT does, and not first in each branch.
  bool post_norm = false;
  std::function<Var(const Var&)> activation = {};  ///< In place of gelu.
};

/// A block of two residual branches, each of which ends in dropout. "attention" has the
/// layers "norm" and "self"; "feed_forward" has "norm", "hidden", gelu and "output".
class TransformerBlock : public Model {
 public:
  explicit TransformerBlock(const TransformerBlockOptions& options = {});
};

}  // namespace autodiff
