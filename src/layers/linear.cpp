#include "layers/activated_linear.hpp"

#include "autodiff/ops/dense.hpp"
#include "layers/repeatable.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

class ActivatedLinearLayer final : public RepeatableLayer {
 public:
  ActivatedLinearLayer(std::string kind, LinearOptions options, RowFunction activation)
      : kind_(std::move(kind)), options_(std::move(options)), activation_(std::move(activation)) {
    Check(kind_).at_least("out", options_.out, 0);
  }

  [[nodiscard]] std::string kind() const override { return kind_; }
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
    Var y = affine(x, tape.parameter(weight_), options_.bias ? tape.parameter(bias_) : Var());
    if (activation_) y = activation_(y);
    return y;
  }

 private:
  std::string kind_;
  LinearOptions options_;
  RowFunction activation_;
  Parameter weight_;
  Parameter bias_;
};

}  // namespace

Model activated_linear(std::string kind, const LinearOptions& options, RowFunction activation) {
  return ActivatedLinearLayer(std::move(kind), options, std::move(activation));
}

Linear::Linear(const LinearOptions& options) : Model(activated_linear("Linear", options, {})) {}

}  // namespace autodiff
