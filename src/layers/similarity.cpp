#include "autodiff/layers/similarity.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/reduce.hpp"
#include "core/fail.hpp"

namespace autodiff {
namespace {

class CauchySimilarityLayer final : public PairLayer {
 public:
  explicit CauchySimilarityLayer(const CauchySimilarityOptions& options) : options_(options) {}

  [[nodiscard]] std::string kind() const override { return "CauchySimilarity"; }

  Width setup(Setup& setup, Width input) override {
    weight_ = setup.parameter("weight", {setup.input_width(input, options_.in)}, init::constant(1));
    return {};
  }

  [[nodiscard]] Var forward_pair(const Var& a, const Var& b) const override {
    const Index width = weight_.value().size();
    if (a.rank() != 2 || a.shape(1) != width || a.shape() != b.shape()) {
      fail<ShapeError>("the inputs are {} and {} but must both be [N, {}]", a.shape(), b.shape(),
                       width);
    }
    const Var difference = a - b;
    return 1 / (1 + sum(difference * difference * a.tape().parameter(weight_), 1));
  }

 private:
  CauchySimilarityOptions options_;
  Parameter weight_;
};

}  // namespace

CauchySimilarity::CauchySimilarity(const CauchySimilarityOptions& options)
    : Model(CauchySimilarityLayer(options)) {}

}  // namespace autodiff
