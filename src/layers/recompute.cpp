#include "autodiff/core/create.hpp"
#include "autodiff/layers/combinators.hpp"
#include "autodiff/ops/accumulate.hpp"
#include "tape/state.hpp"

namespace autodiff {
namespace {

// The inputs are x and then the model's parameters. Both passes run the model on a tape of their
// own, which starts from the same random state.
struct RecomputeOp {
  static constexpr std::string_view name = "recompute";
  Model model;
  std::vector<Parameter> parameters;
  Layout layout;
  Tape* outer;
  Mode mode;
  std::optional<Rng> rng;
  std::vector<Saved> saved;  // the parameters too, so that a step in between is noticed

  Tensor forward(Forward& call, std::span<const Tensor> inputs) {
    for (const Tensor& input : inputs) saved.push_back(call.save(input));
    std::optional<Rng>& outer_rng = detail::TapeAccess::state(*outer).rng;
    mode = outer->mode();
    rng = outer_rng;
    Tape tape(mode);
    detail::TapeState& inner = detail::TapeAccess::state(tape);
    inner.rng = rng;
    inner.spent = true;  // computes without recording
    const Var y = model(tape.input(Var(inputs[0]).with_layout(layout)));
    outer_rng = inner.rng;
    call.set_layout(y.layout());
    return y.value();
  }

  void backprop(Backward& call, const Tensor& dy) const {
    for (const Saved& input : saved) static_cast<void>(*input);
    Tape tape(mode);
    detail::TapeAccess::state(tape).rng = rng;
    const Var value = Var(*saved[0]).with_layout(layout);
    const Var x = call.wants(0) ? tape.variable(value) : tape.input(value);
    Gradients gradients;
    tape.backward(model(x), dy, {.into = &gradients});
    if (call.wants(0)) call.add_grad(0, tape.grad(x));
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const auto& gradient = detail::ParameterAccess::gradient(parameters[i], &gradients);
      if (!gradient.sum().defined()) continue;
      if (!gradient.is_sparse()) {
        call.add_grad(i + 1, gradient.sum());
      } else if (call.wants(i + 1)) {  // keep an embedding's gradient sparse
        const Tensor rows = tensor(gradient.rows(), {std::ssize(gradient.rows())});
        AccumulateOps::accumulate(gradient.sum(), call.grad_rows(i + 1, rows));
      }
    }
  }
};

class RecomputeLayer final : public Layer {
 public:
  explicit RecomputeLayer(Model inner) : inner_(std::move(inner)) {}

  [[nodiscard]] std::string kind() const override { return "recompute"; }
  [[nodiscard]] bool is_rowwise() const override { return inner_.is_rowwise(); }

  Width setup(Setup& setup, Width input) override {
    const Width output = setup.child(inner_, "", input);
    parameters_ = inner_.parameters();
    return output;
  }

  [[nodiscard]] Var forward(const Var& x) const override {
    Tape& tape = x.tape();
    if (tape.mode() == Mode::infer) return inner_(x);
    std::vector<Var> inputs{x};
    for (const Parameter& parameter : parameters_) inputs.push_back(tape.parameter(parameter));
    return apply_list(RecomputeOp{inner_, parameters_, x.layout(), &tape}, inputs);
  }

 private:
  Model inner_;
  std::vector<Parameter> parameters_;
};

}  // namespace

Model recompute(Model model) { return RecomputeLayer(std::move(model)); }

}  // namespace autodiff
