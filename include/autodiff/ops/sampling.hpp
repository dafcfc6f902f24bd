#pragma once

// Random integers, orders and choices. Like `uniform` and `normal`, they are drawn on the host from
// the given stream, and one seed gives the same draws on every platform. A draw from given
// probabilities comes back on their device, and carries no gradient.

#include <optional>

#include "autodiff/core/random.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// Whole numbers, uniform over [low, high), which must not be empty and must fit the dtype.
Tensor randint(const Shape& shape, Rng& rng, Index low, Index high, DType dtype = DType::i64);

/// The numbers from 0 to count - 1, in a uniformly random order.
Tensor randperm(Index count, Rng& rng, DType dtype = DType::i64);

/// The rows of x in the order that `randperm` would give. Gradients go back to the rows of a Var.
Tensor permutation(const Tensor& x, Rng& rng);
Var permutation(const Var& x, Rng& rng);

/// 1 with that probability, or else 0.
Tensor bernoulli(const Shape& shape, Rng& rng, double probability, DType dtype = DType::f32);

/// 1 with each element's probability, or else 0, in the type of the probabilities.
Tensor bernoulli(const Var& probabilities, Rng& rng);

/// For `categorical`.
struct CategoricalOptions {
  /// The weights are logits, of which -infinity is never drawn.
  bool logits = false;

  /// How many to draw from each distribution, with replacement, along a new last axis. By default
  /// one, and no such axis.
  std::optional<Index> samples = {};
};

/// An int64 class for each distribution along the last axis: weights (..., K) give (...). Weights
/// need not sum to 1. Throws ValueError for one that is negative, NaN or infinite, or if a
/// distribution has none above 0.
Tensor categorical(const Var& weights, Rng& rng, const CategoricalOptions& options = {});

}  // namespace autodiff
