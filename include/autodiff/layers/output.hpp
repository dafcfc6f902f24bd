#pragma once

// Last layers. Their weights start at zero, so that every class starts equally likely. With
// `logits`, a layer leaves out its final function, for the losses that take logits; its parameters,
// "weight" and "bias", are the same either way.

#include <vector>

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// The classes and the output of a Softmax.
struct SoftmaxLayerOptions {
  Index out = 0;                     ///< The output's width. 0: the input's.
  Index in = 0;                      ///< The input's width. 0: inferred.
  double temperature = 1;            ///< Divides the logits, also when they are the output.
  bool logits = false;               ///< Leave out the softmax.
  Initializer init = init::zeros();  ///< For the weight.
};

/// softmax((x W^T + b) / temperature).
class Softmax : public Model {
 public:
  explicit Softmax(const SoftmaxLayerOptions& options = {});
};

/// The widths and the output of a Sigmoid.
struct SigmoidOptions {
  Index out = 0;                     ///< The output's width. 0: the input's.
  Index in = 0;                      ///< The input's width. 0: inferred.
  bool logits = false;               ///< Leave out the sigmoid.
  Initializer init = init::zeros();  ///< For the weight.
};

/// sigmoid(x W^T + b).
class Sigmoid : public Model {
 public:
  explicit Sigmoid(const SigmoidOptions& options = {});
};

/// The groups and the output of a MultiSoftmax.
struct MultiSoftmaxOptions {
  std::vector<Index> outs = {};      ///< The number of classes in each group.
  Index in = 0;                      ///< The input's width. 0: inferred.
  bool logits = false;               ///< Leave out the softmaxes.
  Initializer init = init::zeros();  ///< For the weight.
};

/// Several softmaxes, side by side, from one product.
class MultiSoftmax : public Model {
 public:
  explicit MultiSoftmax(const MultiSoftmaxOptions& options);
};

/// The table of a SparseLinear.
struct SparseLinearOptions {
  Index rows = Index{1} << 18;       ///< The number of rows that the hashes share.
  Index out = 0;                     ///< The number of logits. Required.
  Initializer init = init::zeros();  ///< For the table.
};

/// Logits (B, out) from hashed features. The input is a ragged batch of integer keys (N), with one
/// sequence per example. Each key adds the four rows of "weight" (rows, out) that its hash picks;
/// Thinc uses two. `model(keys, values)` multiplies them by the key's real value first.
class SparseLinear : public Model {
 public:
  explicit SparseLinear(const SparseLinearOptions& options);
};

}  // namespace autodiff
