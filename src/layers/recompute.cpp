#include "autodiff/layers/combinators.hpp"
#include "core/observer.hpp"
#include "tape/nesting.hpp"

namespace autodiff {
namespace {

using detail::TapeAccess;

Var run(const Model& model, const std::vector<Var>& inputs) {
  return inputs.size() == 1 ? model(inputs[0]) : model(inputs[0], inputs[1]);
}

/// Makes a tape record as `outer` does, from that random state.
detail::TapeState& nest(Tape& tape, const detail::TapeState& outer, const std::optional<Rng>& rng) {
  detail::TapeState& inner = TapeAccess::state(tape);
  inner.rng = rng;
  inner.parameters_are_constant = outer.parameters_are_constant || outer.nesting != nullptr;
  inner.update_listing();
  return inner;
}

// Stands on the outer tape for a model that has run on a tape of its own, and runs it on another,
// from the same random state, for backprop. The inputs are the model's, then the parameters that it
// used. Their gradients go straight to where the outer tape's go, so lookups stay sparse.
struct RecomputeOp {
  static constexpr std::string_view name = "recompute";
  Model model;
  const detail::TapeState* outer;
  std::optional<Rng> rng;
  std::vector<Layout> layouts;
  Var result;
  std::vector<Saved> saved;  // the parameters too, so that a step in between is noticed

  Tensor forward(Forward& call, std::span<const Tensor> inputs) {
    for (const Tensor& input : inputs) saved.push_back(call.save(input));
    call.set_layout(result.layout());
    return std::exchange(result, {}).value();
  }

  void backprop(Backward& call, const Tensor& dy) const {
    for (const Saved& input : saved) static_cast<void>(*input);
    Tape tape(outer->mode, {.check_finite = outer->options.check_finite});
    nest(tape, *outer, rng);
    std::vector<Var> inputs;
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      const Var value = Var(*saved[i]).with_layout(layouts[i]);
      inputs.push_back(call.wants(i) ? tape.variable(value) : tape.input(value));
    }
    const Var y = run(model, inputs);
    if (!y.tracked()) return;
    tape.backward(y, dy, {.into = outer->into});
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (call.wants(i)) call.add_grad(i, tape.grad(inputs[i]));
    }
  }
};

class RecomputeLayer final : public Layer {
 public:
  explicit RecomputeLayer(Model inner) : inner_(std::move(inner)) {}

  [[nodiscard]] std::string kind() const override { return "recompute"; }
  [[nodiscard]] bool is_rowwise() const override { return inner_.is_rowwise(); }
  Width setup(Setup& setup, Width input) override { return setup.child(inner_, "", input); }

  [[nodiscard]] Var forward(const Var& x) const override { return record({x}); }
  [[nodiscard]] Var forward_pair(const Var& a, const Var& b) const override {
    return record({a, b});
  }

 private:
  [[nodiscard]] Var record(std::vector<Var> inputs) const {
    Tape& outer_tape = inputs[0].tape();
    detail::TapeState& outer = TapeAccess::state(outer_tape);
    // Rules need every value, so there is nothing to save where one may be asked for.
    if (!outer.records() || detail::Nesting::needs_every_op(outer)) return run(inner_, inputs);

    cannot_be_replayed("trains through recompute");
    RecomputeOp op{inner_, &outer, outer.stream()};
    Tape tape(outer.mode, outer.options);
    const detail::TapeState& inner = nest(tape, outer, outer.stream());
    std::vector<Var> constants;
    for (const Var& input : inputs) {
      op.layouts.push_back(input.layout());
      constants.push_back(tape.input(detach(input)));
    }
    op.result = run(inner_, constants);
    outer.stream() = inner.rng;
    // Asking the tape, and not the model, also finds parameters that a lambda has captured.
    for (const auto& used : inner.parameters)
      inputs.push_back(outer_tape.parameter(used.parameter));
    return apply_list(std::move(op), inputs);
  }

  Model inner_;
};

}  // namespace

Model recompute(Model model) { return RecomputeLayer(std::move(model)); }

}  // namespace autodiff
