#pragma once

// Layers that compute activation(x W^T + b), with the parameters "weight" (out, in) and "bias".

#include "autodiff/layers/model.hpp"
#include "autodiff/ops/activation.hpp"

namespace autodiff {

struct DenseOptions {
  Index out = 0;           ///< 0: the input's width.
  Index in = 0;            ///< 0: inferred.
  bool normalize = false;  ///< Follow the activation with LayerNorm,
  double dropout = 0;      ///< and then with Dropout.
  Initializer init = {};   ///< Empty: the layer's own default.
};

// These start from Glorot-uniform weights.

class Mish : public Model {
 public:
  explicit Mish(const DenseOptions& options = {});
};

class Relu : public Model {
 public:
  explicit Relu(const DenseOptions& options = {});
};

class HardSigmoid : public Model {
 public:
  explicit HardSigmoid(const DenseOptions& options = {});
};

class HardTanh : public Model {
 public:
  explicit HardTanh(const DenseOptions& options = {});
};

class ReluK : public Model {
 public:
  explicit ReluK(const DenseOptions& options = {}, double n = 6);
};

class ClippedLinear : public Model {
 public:
  explicit ClippedLinear(const DenseOptions& options = {}, const ClippedLinearOptions& line = {});
};

// These start from He-normal weights.

class Gelu : public Model {
 public:
  explicit Gelu(const DenseOptions& options = {});
};

class Swish : public Model {
 public:
  explicit Swish(const DenseOptions& options = {});
};

class HardSwish : public Model {
 public:
  explicit HardSwish(const DenseOptions& options = {});
};

class HardSwishMobilenet : public Model {
 public:
  explicit HardSwishMobilenet(const DenseOptions& options = {});
};

class Dish : public Model {
 public:
  explicit Dish(const DenseOptions& options = {});
};

}  // namespace autodiff
