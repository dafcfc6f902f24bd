#include "autodiff/layers/linear.hpp"

#include "autodiff/ops/dense.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

class LinearLayer final : public Layer {
 public:
  explicit LinearLayer(LinearOptions options) : options_(std::move(options)) {
    Check("Linear").at_least("out", options_.out, 0);
  }

  [[nodiscard]] std::string kind() const override { return "Linear"; }
  [[nodiscard]] bool is_rowwise() const override { return true; }

  Width setup(Setup& setup, Width input) override {
    const Index in = setup.input_width(input, options_.in);
    const Index out = options_.out > 0 ? options_.out : in;
    weight_ = setup.parameter("weight", {out, in}, options_.init, {in, out});
    if (options_.bias) bias_ = setup.parameter("bias", {out}, init::zeros());
    return out;
  }

  [[nodiscard]] Var forward(const Var& x) const override {
    Tape& tape = x.tape();
    return affine(x, tape.parameter(weight_), options_.bias ? tape.parameter(bias_) : Var());
  }

 private:
  LinearOptions options_;
  Parameter weight_;
  Parameter bias_;
};

}  // namespace

Linear::Linear(const LinearOptions& options) : Model(LinearLayer(options)) {}

}  // namespace autodiff
