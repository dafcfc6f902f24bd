#include "autodiff/layers/pooling.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/dense.hpp"
#include "autodiff/ops/pooling.hpp"
#include "autodiff/ops/softmax.hpp"

namespace autodiff {
namespace {

class PoolingLayer final : public Layer {
 public:
  PoolingLayer(const char* kind, Var (*reduce)(const Var&)) : kind_(kind), reduce_(reduce) {}

  [[nodiscard]] std::string kind() const override { return kind_; }
  [[nodiscard]] Var forward(const Var& x) const override { return reduce_(x); }

 private:
  const char* kind_;
  Var (*reduce_)(const Var&);
};

class ParametricAttentionLayer final : public Layer {
 public:
  explicit ParametricAttentionLayer(ParametricAttentionOptions options)
      : options_(std::move(options)) {}

  [[nodiscard]] std::string kind() const override { return "ParametricAttention"; }

  Width setup(Setup& setup, Width input) override {
    const Index in = setup.input_width(input, options_.in);
    query_ = setup.parameter("weight", {1, in}, options_.init, {in, 1});
    return in;
  }

  [[nodiscard]] Var forward(const Var& x) const override {
    return x * softmax_sequences(affine(x, x.tape().parameter(query_)));
  }

 private:
  ParametricAttentionOptions options_;
  Parameter query_;
};

}  // namespace

SumPooling::SumPooling() : Model(PoolingLayer("SumPooling", reduce_sum)) {}
MeanPooling::MeanPooling() : Model(PoolingLayer("MeanPooling", reduce_mean)) {}
MaxPooling::MaxPooling() : Model(PoolingLayer("MaxPooling", reduce_max)) {}
FirstPooling::FirstPooling() : Model(PoolingLayer("FirstPooling", reduce_first)) {}
LastPooling::LastPooling() : Model(PoolingLayer("LastPooling", reduce_last)) {}

ParametricAttention::ParametricAttention(const ParametricAttentionOptions& options)
    : Model(ParametricAttentionLayer(options)) {}

}  // namespace autodiff
