#pragma once

#include "autodiff/detail/option.hpp"
#include "autodiff/layers/model.hpp"
#include "autodiff/ops/position.hpp"

namespace autodiff {

/// Adds the sinusoidal encoding of each row's position in its sequence: the `add_positions` op.
class PositionEncoding : public Model {
 public:
  explicit PositionEncoding(const PositionOptions& options = {});
};

struct SelfAttentionOptions {
  Index out = 0;    ///< 0: the input's width.
  Index in = 0;     ///< 0: inferred.
  Index heads = 1;  ///< Must divide `out`.
  bool causal = false;
  Initializer init = init::glorot_uniform();
};

/// Multi-head attention within each sequence, between the Linear layers "query", "key" and "value"
/// and the Linear layer "output". Given two inputs of one width, the first attends to the second.
class SelfAttention : public Model {
 public:
  explicit SelfAttention(const SelfAttentionOptions& options = {});
};

struct TransformerBlockOptions {
  Index in = 0;      ///< 0: inferred. The output has the same width.
  Index heads = 1;   ///< Must divide the width.
  Index hidden = 0;  ///< The width of the feed-forward layer. 0: four times the input's.
  double dropout = 0;
  bool causal = false;
  detail::Option<double> epsilon = detail::Default{1e-8};  ///< Of both LayerNorms.
  Initializer init = init::glorot_uniform();
};

/// A pre-norm block of two residual branches, each of which ends in dropout. "attention" has the
/// layers "norm" and "self"; "feed_forward" has "norm", "hidden", gelu and "output".
class TransformerBlock : public Model {
 public:
  explicit TransformerBlock(const TransformerBlockOptions& options = {});
};

}  // namespace autodiff
