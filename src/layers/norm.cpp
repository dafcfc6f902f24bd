#include "autodiff/layers/norm.hpp"

#include "autodiff/ops/norm.hpp"
#include "layers/repeatable.hpp"
#include "tape/gradient.hpp"

namespace autodiff {
namespace {

class LayerNormLayer final : public RepeatableLayer {
 public:
  explicit LayerNormLayer(const LayerNormOptions& options) : options_(options) {}

  [[nodiscard]] std::string kind() const override { return "LayerNorm"; }
  [[nodiscard]] bool is_rowwise() const override { return true; }

  Width setup(Setup& setup, Width input) override {
    const Index width = setup.input_width(input, options_.in);
    gain_ = setup.parameter("weight", {width}, init::constant(1));
    detail::ParameterAccess::state(gain_).epsilon_is_default = !options_.epsilon.given();
    bias_ = setup.parameter("bias", {width}, init::zeros());
    return width;
  }

  [[nodiscard]] Var forward(const Var& x) const override {
    Tape& tape = x.tape();
    return layer_norm(x, tape.parameter(gain_), tape.parameter(bias_), options_.epsilon);
  }

 private:
  LayerNormOptions options_;
  Parameter gain_;
  Parameter bias_;
};

class RMSNormLayer final : public RepeatableLayer {
 public:
  explicit RMSNormLayer(const RMSNormOptions& options) : options_(options) {}

  [[nodiscard]] std::string kind() const override { return "RMSNorm"; }
  [[nodiscard]] bool is_rowwise() const override { return true; }

  Width setup(Setup& setup, Width input) override {
    const Index width = setup.input_width(input, options_.in);
    gain_ = setup.parameter("weight", {width}, init::constant(1));
    return width;
  }

  [[nodiscard]] Var forward(const Var& x) const override {
    return rms_norm(x, x.tape().parameter(gain_), options_.epsilon);
  }

 private:
  RMSNormOptions options_;
  Parameter gain_;
};

}  // namespace

LayerNorm::LayerNorm(const LayerNormOptions& options) : Model(LayerNormLayer(options)) {}
RMSNorm::RMSNorm(const RMSNormOptions& options) : Model(RMSNormLayer(options)) {}

}  // namespace autodiff
