#include "autodiff/layers/combinators.hpp"
#include "core/fail.hpp"

namespace autodiff {
namespace {

class BundleLayer final : public Layer {
 public:
  explicit BundleLayer(std::vector<Model> parts) : parts_(std::move(parts)) {}

  [[nodiscard]] std::string kind() const override { return "bundle"; }

  Width setup(Setup& setup, Width input) override {
    if (input) fail<ShapeError>("it has no input, and so no input width; give its parts .in");
    for (std::size_t i = 0; i < parts_.size(); ++i) setup.child(parts_[i], std::to_string(i), {});
    return {};
  }

  [[nodiscard]] Var forward(const Var& /*x*/) const override {
    fail<StateError>("it only holds its parts; run those");
  }

  [[nodiscard]] Var forward_pair(const Var& a, const Var& /*b*/) const override {
    return forward(a);
  }

 private:
  std::vector<Model> parts_;
};

}  // namespace

Model bundle(std::vector<Model> models) { return BundleLayer(std::move(models)); }

}  // namespace autodiff
