#include "autodiff/layers/activation.hpp"

#include "core/fail.hpp"

namespace autodiff {
namespace {

class ActivationLayer final : public Layer {
 public:
  ActivationLayer(std::string name, std::function<Var(const Var&)> function)
      : name_(std::move(name)), function_(std::move(function)) {
    if (!function_) fail<ValueError>("Activation: {} has no function", name_);
  }

  [[nodiscard]] std::string kind() const override { return name_; }
  [[nodiscard]] bool is_rowwise() const override { return true; }
  [[nodiscard]] Var forward(const Var& x) const override { return function_(x); }

 private:
  std::string name_;
  std::function<Var(const Var&)> function_;
};

}  // namespace

Activation::Activation(std::string name, std::function<Var(const Var&)> function)
    : Model(ActivationLayer(std::move(name), std::move(function))) {}

}  // namespace autodiff
