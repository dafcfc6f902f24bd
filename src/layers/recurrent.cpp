#include "autodiff/layers/recurrent.hpp"

#include <cmath>

#include "layers/node.hpp"
#include "ops/recurrent_stack.hpp"

namespace autodiff {
namespace {

class RecurrentLayer final : public Layer {
 public:
  RecurrentLayer(Cell cell, RecurrentLayerOptions options)
      : cell_(cell), options_(std::move(options)) {
    const Check check(cell_name(cell));
    check.at_least("hidden", options_.hidden, 0);
    check.at_least("depth", options_.depth, 1);
    check.probability("dropout", options_.dropout);
  }

  [[nodiscard]] std::string kind() const override {
    return cell_ == Cell::lstm ? "LSTM" : cell_ == Cell::gru ? "GRU" : "RNN";
  }

  Width setup(Setup& setup, Width input) override {
    const Index in = setup.input_width(input, options_.in);
    const Index hidden = options_.hidden > 0 ? options_.hidden : in;
    const Index directions = options_.bidirectional ? 2 : 1;
    const Index rows = Shape{gate_count(cell_), hidden}.size();
    const double bound = 1 / std::sqrt(static_cast<double>(hidden));
    const Initializer first = options_.init ? options_.init : init::uniform(-bound, bound);

    const Index count = Shape{options_.depth, directions}.size();
    weights_.clear();
    for (Index position = 0; position < count; ++position) {
      const std::string suffix = weight_suffix(position, directions);
      const auto matrix = [&](const std::string& name, Index width) {
        return setup.parameter(name + suffix, {rows, width}, first, {width, hidden});
      };
      const auto bias = [&](const std::string& name) {
        return options_.bias ? setup.parameter(name + suffix, {rows}, init::zeros()) : Parameter();
      };
      weights_.push_back({matrix("weight_ih", position < directions ? in : directions * hidden),
                          matrix("weight_hh", hidden), bias("bias_ih"), bias("bias_hh")});
    }
    if (options_.learn_initial_state) {
      const Shape shape{count, hidden};
      initial_.h = setup.parameter("h0", shape, init::zeros());
      if (cell_ == Cell::lstm) initial_.c = setup.parameter("c0", shape, init::zeros());
    }
    return directions * hidden;
  }

  [[nodiscard]] Var forward(const Var& x) const override { return run(x, {}).y; }

  [[nodiscard]] RecurrentOutput run(const Var& x, const RecurrentState& given) const {
    const auto use = [&tape = x.tape()](const Parameter& parameter) {
      return parameter.defined() ? tape.parameter(parameter) : Var();
    };
    std::vector<CellWeights<Var>> weights;
    weights.reserve(weights_.size());
    for (const auto& set : weights_) {
      weights.push_back(
          {use(set.weight_ih), use(set.weight_hh), use(set.bias_ih), use(set.bias_hh)});
    }
    const RecurrentState initial{given.h.defined() ? given.h : use(initial_.h),
                                 given.c.defined() ? given.c : use(initial_.c)};
    return recurrent(cell_, x, weights, initial,
                     {.bidirectional = options_.bidirectional, .dropout = options_.dropout});
  }

  [[nodiscard]] RecurrentOutput step(const Var& x, const RecurrentState& state) const {
    if (options_.bidirectional) fail<StateError>("a bidirectional layer cannot run step by step");
    Check("step").rank("x", x.value(), 2);
    RecurrentOutput output = run(x.with_layout(Layout::uniform(x.shape(0), 1)), state);
    output.y = output.y.with_layout(x.layout());
    return output;
  }

 private:
  Cell cell_;
  RecurrentLayerOptions options_;
  std::vector<CellWeights<Parameter>> weights_;
  CellState<Parameter> initial_;
};

}  // namespace

Recurrent::Recurrent(Cell cell, const RecurrentLayerOptions& options)
    : Model(RecurrentLayer(cell, options)) {}

RecurrentOutput Recurrent::run(const Var& x, const RecurrentState& initial) const {
  const auto& cells = dynamic_cast<const RecurrentLayer&>(layer());
  return run_in_scope(*detail::ModelAccess::node(*this), x, [&] { return cells.run(x, initial); });
}

RecurrentOutput Recurrent::step(const Var& x, const RecurrentState& state) const {
  const auto& cells = dynamic_cast<const RecurrentLayer&>(layer());
  return run_in_scope(*detail::ModelAccess::node(*this), x, [&] { return cells.step(x, state); });
}

}  // namespace autodiff
