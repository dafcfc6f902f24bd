#include "layers/uniqued.hpp"

#include "autodiff/layers/combinators.hpp"
#include "autodiff/ops/embedding.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "layers/steps.hpp"

namespace autodiff {

bool UniquedLayer::is_rowwise() const { return all_rowwise(steps_); }

Width UniquedLayer::setup(Setup& setup, Width input) {
  for (const Model& step : steps_) input = setup.child(step, "", input);
  return input;
}

Var UniquedLayer::forward(const Var& x) const {
  if (!is_integer(x.dtype()) || x.rank() == 0) return run_steps(steps_, x);
  const auto [distinct, inverse] = EmbeddingOps::distinct_rows(x.value());
  return take(run_steps(steps_, x.tape().input(distinct)), inverse).with_layout(x.layout());
}

Var UniquedLayer::forward_pair(const Var& a, const Var& b) const {
  return run_steps(std::span(steps_).subspan(1), steps_.front()(a, b));
}

Model uniqued(Model model) { return UniquedLayer({std::move(model)}); }

}  // namespace autodiff
