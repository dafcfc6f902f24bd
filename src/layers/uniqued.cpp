#include "layers/uniqued.hpp"

#include "autodiff/layers/combinators.hpp"
#include "autodiff/ops/embedding.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "core/observer.hpp"
#include "layers/steps.hpp"

namespace autodiff {

bool UniquedLayer::is_rowwise() const { return all_rowwise(steps_); }

Width UniquedLayer::setup(Setup& setup, Width input) {
  for (const Model& step : steps_) input = setup.child(step, "", input);
  return input;
}

Var UniquedLayer::forward(const Var& x) const {
  if (!is_integer(x.dtype()) || x.rank() == 0) return run_steps(steps_, x);
  // Counting distinct rows makes a device wait, so there it is done only if it affects the result.
  if (!x.device().is_cpu() && is_rowwise()) return run_steps(steps_, x);
  cannot_be_replayed("runs layers once for each distinct row");
  const auto [distinct, inverse] = EmbeddingOps::distinct_rows(x.value());
  Tape& tape = x.tape();
  const Layout none = is_rowwise() ? Layout() : Layout::lost_in("uniqued");
  const auto run = [&](const Tensor& ids) {
    return run_steps(steps_, tape.input(Var(ids).with_layout(none)));
  };
  const auto value_of = [&](const Tensor& ids) { return run(ids).value(); };
  const bool cached = cache_ && tape.mode() == Mode::infer && x.device().is_cpu();
  const Var rows = cached ? tape.input(cache_->apply(distinct, value_of)) : run(distinct);
  return take(rows, inverse).with_layout(x.layout());
}

Var UniquedLayer::forward_pair(const Var& a, const Var& b) const {
  return run_steps(std::span(steps_).subspan(1), steps_.front()(a, b));
}

Model uniqued(Model model) { return UniquedLayer({std::move(model)}); }

}  // namespace autodiff
