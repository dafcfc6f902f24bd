#pragma once

// Layers that compute activation(x W^T + b), with the parameters "weight" (out, in) and "bias".

#include "autodiff/layers/model.hpp"
#include "autodiff/ops/activation.hpp"

namespace autodiff {

/// For the layers that are a product and an activation.
struct DenseOptions {
  Index out = 0;           ///< The output's width. 0: the input's.
  Index in = 0;            ///< The input's width. 0: inferred.
  bool normalize = false;  ///< Follow the activation with LayerNorm.
  double dropout = 0;      ///< The rate of a Dropout that comes last.
  Initializer init = {};   ///< For the weight. Empty: the layer's own default.
};

/// mish(x W^T + b), from Glorot-uniform weights.
class Mish : public Model {
 public:
  explicit Mish(const DenseOptions& options = {});
};

/// relu(x W^T + b), from Glorot-uniform weights.
class Relu : public Model {
 public:
  explicit Relu(const DenseOptions& options = {});
};

/// hard_sigmoid(x W^T + b), from Glorot-uniform weights.
class HardSigmoid : public Model {
 public:
  explicit HardSigmoid(const DenseOptions& options = {});
};

/// hard_tanh(x W^T + b), from Glorot-uniform weights.
class HardTanh : public Model {
 public:
  explicit HardTanh(const DenseOptions& options = {});
};

/// relu_k(x W^T + b, n), from Glorot-uniform weights.
class ReluK : public Model {
 public:
  explicit ReluK(const DenseOptions& options = {}, double n = 6);
};

/// clipped_linear(x W^T + b, line), from Glorot-uniform weights.
class ClippedLinear : public Model {
 public:
  explicit ClippedLinear(const DenseOptions& options = {}, const ClippedLinearOptions& line = {});
};

/// gelu(x W^T + b), from He-normal weights.
class Gelu : public Model {
 public:
  explicit Gelu(const DenseOptions& options = {});
};

/// swish(x W^T + b), from He-normal weights.
class Swish : public Model {
 public:
  explicit Swish(const DenseOptions& options = {});
};

/// hard_swish(x W^T + b), from He-normal weights.
class HardSwish : public Model {
 public:
  explicit HardSwish(const DenseOptions& options = {});
};

/// hard_swish_mobilenet(x W^T + b), from He-normal weights.
class HardSwishMobilenet : public Model {
 public:
  explicit HardSwishMobilenet(const DenseOptions& options = {});
};

/// dish(x W^T + b), from He-normal weights.
class Dish : public Model {
 public:
  explicit Dish(const DenseOptions& options = {});
};

}  // namespace autodiff
