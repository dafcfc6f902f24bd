#include "autodiff/layers/output.hpp"

#include <cmath>

#include "autodiff/ops/activation.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/embedding.hpp"
#include "autodiff/ops/pooling.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/softmax.hpp"
#include "layers/activated_linear.hpp"
#include "layers/hashed_rows.hpp"
#include "ops/check.hpp"
#include "ops/interval.hpp"

namespace autodiff {
namespace {

RowFunction softmax_or_logits(const SoftmaxLayerOptions& options) {
  const double temperature =
      require::positive(Check("Softmax"), "the temperature", options.temperature);
  if (!options.logits)
    return [=](const Var& z) { return softmax(z, {.temperature = temperature}); };
  if (temperature == 1) return {};
  return [=](const Var& z) { return z / temperature; };
}

Var softmax_of_groups(const Var& z, const std::vector<Index>& sizes) {
  std::vector<Var> groups;
  groups.reserve(sizes.size());
  Index start = 0;
  for (const Index size : sizes) {
    groups.push_back(softmax(slice(z, {.axis = -1, .start = start, .stop = start + size})));
    start += size;
  }
  return concat(groups, -1);
}

Model multi_softmax(const MultiSoftmaxOptions& options) {
  const Check check("MultiSoftmax");
  if (options.outs.empty()) check.fail<ValueError>("outs must list at least one group");
  Index out = 0;
  for (const Index size : options.outs) {
    check.at_least("each of outs", size, 1);
    out += size;
  }
  const RowFunction groups = [sizes = options.outs](const Var& z) {
    return softmax_of_groups(z, sizes);
  };
  return activated_linear("MultiSoftmax", {.out = out, .in = options.in, .init = options.init},
                          options.logits ? RowFunction() : groups);
}

class SparseLinearLayer final : public Layer {
 public:
  explicit SparseLinearLayer(SparseLinearOptions options) : options_(std::move(options)) {
    const Check check("SparseLinear");
    check.at_least("out", options_.out, 1);
    check.at_least("rows", options_.rows, 1);
  }

  [[nodiscard]] std::string kind() const override { return "SparseLinear"; }

  Width setup(Setup& setup, Width /*input*/) override {
    weight_ = setup.parameter("weight", {options_.rows, options_.out}, options_.init,
                              {options_.rows, options_.out});
    bias_ = setup.parameter("bias", {options_.out}, init::zeros());
    return options_.out;
  }

  [[nodiscard]] Var forward(const Var& keys) const override { return pool(keys, look_up(keys)); }

  [[nodiscard]] Var forward_pair(const Var& keys, const Var& values) const override {
    const Var features = look_up(keys);
    Check("SparseLinear").shape("values", values.value(), keys.shape());
    return pool(keys, features * reshape(values, {keys.shape(0), 1}));
  }

 private:
  [[nodiscard]] Var look_up(const Var& keys) const {
    Check("SparseLinear").rank("keys", keys.value(), 1);
    const Var rows = apply(HashedRows{0, 0, options_.rows}, keys);
    return gather_add(keys.tape().parameter(weight_), rows);
  }

  [[nodiscard]] Var pool(const Var& keys, const Var& features) const {
    return reduce_sum(features.with_layout(keys.layout())) + keys.tape().parameter(bias_);
  }

  SparseLinearOptions options_;
  Parameter weight_;
  Parameter bias_;
};

}  // namespace

Softmax::Softmax(const SoftmaxLayerOptions& options)
    : Model(activated_linear("Softmax",
                             {.out = options.out, .in = options.in, .init = options.init},
                             softmax_or_logits(options))) {}

Sigmoid::Sigmoid(const SigmoidOptions& options)
    : Model(activated_linear("Sigmoid",
                             {.out = options.out, .in = options.in, .init = options.init},
                             options.logits ? RowFunction() : sigmoid)) {}

MultiSoftmax::MultiSoftmax(const MultiSoftmaxOptions& options) : Model(multi_softmax(options)) {}

SparseLinear::SparseLinear(const SparseLinearOptions& options)
    : Model(SparseLinearLayer(options)) {}

}  // namespace autodiff
