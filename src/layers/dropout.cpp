#include "autodiff/layers/dropout.hpp"

#include "autodiff/ops/dropout.hpp"
#include "layers/repeatable.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

class DropoutLayer final : public RepeatableLayer {
 public:
  explicit DropoutLayer(double rate) : rate_(rate) { Check("Dropout").probability("rate", rate); }

  [[nodiscard]] std::string kind() const override { return "Dropout"; }
  [[nodiscard]] bool is_rowwise() const override { return rate_ == 0; }
  [[nodiscard]] Var forward(const Var& x) const override { return dropout(x, rate_); }

 private:
  double rate_;
};

}  // namespace

Dropout::Dropout(const DropoutOptions& options) : Model(DropoutLayer(options.rate)) {}

}  // namespace autodiff
