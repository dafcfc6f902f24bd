#include "autodiff/layers/crf.hpp"

#include <limits>

#include "autodiff/core/create.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/crf.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/reduce.hpp"
#include "ops/combine.hpp"

namespace autodiff {
namespace {

/// Learned scores of moves. Forbidden ones stay finite in the parameter, where optimizers see them.
struct MoveScores {
  [[nodiscard]] Var masked(const Var& scores) const {
    if (!allowed.defined()) return scores;
    return where(allowed.to(scores.device()), scores, -std::numeric_limits<double>::infinity());
  }
  [[nodiscard]] Var on(Tape& tape) const { return masked(tape.parameter(parameter)); }
  [[nodiscard]] Var constant() const { return masked(parameter.value()); }

  Parameter parameter;
  Tensor allowed;  // on the host, since the parameter may move
};

class CRFLayer final : public Layer {
 public:
  explicit CRFLayer(CRFOptions options) : options_(std::move(options)) {}

  [[nodiscard]] std::string kind() const override { return "CRF"; }

  Width setup(Setup& setup, Width input) override {
    const Index tags = setup.input_width(input, options_.in);
    const auto declare = [&](std::string_view name, const Shape& shape, const auto& allows) {
      MoveScores scores{setup.parameter(name, shape, options_.init, {tags, tags})};
      if (!options_.allow) return scores;
      std::vector<bool> allowed(shape.size());
      for (Index i = 0; i < shape.size(); ++i) allowed[i] = allows(i);
      scores.allowed = tensor(allowed, shape);
      return scores;
    };
    const auto& allow = options_.allow;
    transitions_ =
        declare("transitions", {tags, tags}, [&](Index i) { return allow(i / tags, i % tags); });
    start_ = declare("start", {tags}, [&](Index tag) { return allow(-1, tag); });
    end_ = declare("end", {tags}, [&](Index tag) { return allow(tag, -1); });
    return tags;
  }

  [[nodiscard]] Var forward(const Var& emissions) const override { return emissions; }

  [[nodiscard]] Var losses(const Var& emissions, const Var& tags) const {
    Tape& tape = emissions.tape();
    return crf_nll(emissions, transitions_.on(tape), start_.on(tape), end_.on(tape), tags);
  }

  [[nodiscard]] Ragged decode(const Var& emissions) const {
    return crf_viterbi(emissions, transitions_.constant(), start_.constant(), end_.constant())
        .tags.ragged();
  }

  // The gradient of any path's loss is the marginals less that path's one-hot rows. The best path
  // serves, since it is allowed if any is.
  [[nodiscard]] Ragged marginals(const Var& emissions) const {
    const Ragged path = decode(emissions);
    const CRFScores scores{emissions.value(), transitions_.constant().value(),
                           start_.constant().value(), end_.constant().value()};
    const DType dtype = emissions.dtype();
    const Device device = emissions.device();
    Tensor result = RearrangeOps::take(eye(emissions.shape(1), dtype).to(device), path.data());
    CRFOps::backprop_crf_nll(ones({path.size()}, dtype, device), scores, path.data(), path.layout(),
                             {.emissions = add_to(result)});
    return {result, path.layout()};
  }

 private:
  CRFOptions options_;
  MoveScores transitions_;
  MoveScores start_;
  MoveScores end_;
};

}  // namespace

CRF::CRF(const CRFOptions& options) : Model(CRFLayer(options)) {}

Var CRF::loss(const Var& emissions, const Var& tags, const LossOptions& options) const {
  return combined_losses(dynamic_cast<const CRFLayer&>(layer()).losses(emissions, tags),
                         options.reduction);
}

Ragged CRF::decode(const Var& emissions) const {
  return dynamic_cast<const CRFLayer&>(layer()).decode(emissions);
}

Ragged CRF::marginals(const Var& emissions) const {
  return dynamic_cast<const CRFLayer&>(layer()).marginals(emissions);
}

}  // namespace autodiff
