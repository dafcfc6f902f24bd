#include "autodiff/layers/combinators.hpp"

namespace autodiff {
namespace {

class SiameseLayer final : public PairLayer {
 public:
  SiameseLayer(Model encoder, Model similarity)
      : encoder_(std::move(encoder)), similarity_(std::move(similarity)) {}

  [[nodiscard]] std::string kind() const override { return "siamese"; }

  Width setup(Setup& setup, Width input) override {
    return setup.child(similarity_, "similarity", setup.child(encoder_, "encoder", input));
  }

  [[nodiscard]] Var forward_pair(const Var& a, const Var& b) const override {
    const Var first = encoder_(a);  // before the second, which fixes the order of random draws
    return similarity_(first, encoder_(b));
  }

 private:
  Model encoder_;
  Model similarity_;
};

}  // namespace

Model siamese(Model encoder, Model similarity) {
  return SiameseLayer(std::move(encoder), std::move(similarity));
}

}  // namespace autodiff
