#include "autodiff/layers/dense.hpp"

#include "layers/activated_linear.hpp"
#include "layers/dense_block.hpp"

namespace autodiff {
namespace {

Model block(const char* kind, const DenseOptions& options, Initializer (*default_init)(),
            RowFunction activation) {
  const LinearOptions linear{
      .out = options.out, .in = options.in, .init = options.init ? options.init : default_init()};
  return with_norm_and_dropout(activated_linear(kind, linear, std::move(activation)),
                               options.normalize, options.dropout);
}

}  // namespace

Mish::Mish(const DenseOptions& options)
    : Model(block("Mish", options, init::glorot_uniform, [](const Var& x) { return mish(x); })) {}

Relu::Relu(const DenseOptions& options)
    : Model(block("Relu", options, init::glorot_uniform, relu)) {}

HardSigmoid::HardSigmoid(const DenseOptions& options)
    : Model(block("HardSigmoid", options, init::glorot_uniform, hard_sigmoid)) {}

HardTanh::HardTanh(const DenseOptions& options)
    : Model(block("HardTanh", options, init::glorot_uniform, hard_tanh)) {}

ReluK::ReluK(const DenseOptions& options, double n)
    : Model(block("ReluK", options, init::glorot_uniform,
                  [n](const Var& x) { return relu_k(x, n); })) {}

ClippedLinear::ClippedLinear(const DenseOptions& options, const ClippedLinearOptions& line)
    : Model(block("ClippedLinear", options, init::glorot_uniform,
                  [line](const Var& x) { return clipped_linear(x, line); })) {}

Gelu::Gelu(const DenseOptions& options) : Model(block("Gelu", options, init::he_normal, gelu)) {}

Swish::Swish(const DenseOptions& options)
    : Model(block("Swish", options, init::he_normal, swish)) {}

HardSwish::HardSwish(const DenseOptions& options)
    : Model(block("HardSwish", options, init::he_normal, hard_swish)) {}

HardSwishMobilenet::HardSwishMobilenet(const DenseOptions& options)
    : Model(block("HardSwishMobilenet", options, init::he_normal, hard_swish_mobilenet)) {}

Dish::Dish(const DenseOptions& options) : Model(block("Dish", options, init::he_normal, dish)) {}

}  // namespace autodiff
