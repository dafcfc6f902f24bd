#pragma once

// Last layers. Their weights start at zero, so that every class starts equally likely. With
// `logits`, a layer leaves out its final function, for the losses that take logits; its parameters,
// "weight" and "bias", are the same either way.

#include <vector>

#include "autodiff/layers/model.hpp"

namespace autodiff {

struct SoftmaxLayerOptions {
  Index out = 0;           ///< 0: the input's width.
  Index in = 0;            ///< 0: inferred.
  double temperature = 1;  ///< Divides the logits, also when they are the output.
  bool logits = false;
  Initializer init = init::zeros();
};

/// softmax((x W^T + b) / temperature).
class Softmax : public Model {
 public:
  explicit Softmax(const SoftmaxLayerOptions& options = {});
};

struct SigmoidOptions {
  Index out = 0;  ///< 0: the input's width.
  Index in = 0;   ///< 0: inferred.
  bool logits = false;
  Initializer init = init::zeros();
};

/// sigmoid(x W^T + b).
class Sigmoid : public Model {
 public:
  explicit Sigmoid(const SigmoidOptions& options = {});
};

struct MultiSoftmaxOptions {
  std::vector<Index> outs = {};  ///< The number of classes in each group.
  Index in = 0;                  ///< 0: inferred.
  bool logits = false;
  Initializer init = init::zeros();
};

/// Several softmaxes, side by side, from one product.
class MultiSoftmax : public Model {
 public:
  explicit MultiSoftmax(const MultiSoftmaxOptions& options);
};

struct SparseLinearOptions {
  Index rows = Index{1} << 18;
  Index out = 0;
  Initializer init = init::zeros();
};

/// Logits (B, out) from hashed features. The input is a ragged batch of integer keys (N), with one
/// sequence per example. Each key adds the four rows of "weight" (rows, out) that its hash picks.
/// `model(keys, values)` multiplies them by the key's real value first.
class SparseLinear : public Model {
 public:
  explicit SparseLinear(const SparseLinearOptions& options);
};

}  // namespace autodiff
