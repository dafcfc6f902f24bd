// Functions as layers: Lambda, Activation, and a bare function where a Model goes.

#include "autodiff/layers/lambda.hpp"

#include "autodiff/layers/activation.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

using OfOne = std::function<Var(const Var&)>;
using OfTwo = std::function<Var(const Var&, const Var&)>;

/// The width of a function's result. Later layers are made for it, so each result is checked.
class PromisedWidth {
 public:
  explicit PromisedWidth(Index out) : out_(out) { Check("Lambda").at_least("out", out, 0); }

  Width settle(Width input) { return width_ = out_ > 0 ? Width(out_) : input; }

  [[nodiscard]] Var checked(Var y) const {
    if (width_ && y.rank() > 1 && y.shape(-1) != *width_) {
      fail<ShapeError>(
          "the function gives width {0} instead of {1}; if it should, pass it as "
          "Lambda(function, {{.out = {0}}})",
          y.shape(-1), *width_);
    }
    return y;
  }

 private:
  Index out_;
  Width width_;
};

class FunctionLayer final : public Layer {
 public:
  struct Traits {
    std::string kind = "Lambda";
    Index out = 0;
    bool is_rowwise = false;
  };

  FunctionLayer(OfOne function, Traits traits)
      : function_(std::move(function)), traits_(std::move(traits)), width_(traits_.out) {
    if (!function_) fail<ValueError>("{} has no function", traits_.kind);
  }

  [[nodiscard]] std::string kind() const override { return traits_.kind; }
  [[nodiscard]] bool is_rowwise() const override { return traits_.is_rowwise; }
  Width setup(Setup& /*setup*/, Width input) override { return width_.settle(input); }
  [[nodiscard]] Var forward(const Var& x) const override { return width_.checked(function_(x)); }

 private:
  OfOne function_;
  Traits traits_;
  PromisedWidth width_;
};

class PairFunctionLayer final : public PairLayer {
 public:
  PairFunctionLayer(OfTwo function, Index out) : function_(std::move(function)), width_(out) {
    if (!function_) fail<ValueError>("Lambda has no function");
  }

  [[nodiscard]] std::string kind() const override { return "Lambda"; }
  Width setup(Setup& /*setup*/, Width input) override { return width_.settle(input); }

  [[nodiscard]] Var forward_pair(const Var& a, const Var& b) const override {
    return width_.checked(function_(a, b));
  }

 private:
  OfTwo function_;
  PromisedWidth width_;
};

}  // namespace

Lambda::Lambda(OfOne function, const LambdaOptions& options)
    : Model(FunctionLayer(std::move(function), {.out = options.out})) {}

Lambda::Lambda(OfTwo function, const LambdaOptions& options)
    : Model(PairFunctionLayer(std::move(function), options.out)) {}

Activation::Activation(std::string name, OfOne function)
    : Model(FunctionLayer(std::move(function), {.kind = std::move(name), .is_rowwise = true})) {}

Model Model::from_function(OfOne function) { return Lambda(std::move(function)); }

Model Model::from_pair_function(OfTwo function) { return Lambda(std::move(function)); }

}  // namespace autodiff
