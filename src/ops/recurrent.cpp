// Recurrent stacks on the tape.

#include "autodiff/ops/recurrent.hpp"

#include "autodiff/ops/rearrange.hpp"
#include "autodiff/tape/op.hpp"
#include "ops/recurrent_reference.hpp"
#include "ops/recurrent_stack.hpp"
#include "tape/state.hpp"

namespace autodiff {
namespace {

// The inputs are x, h0, c0, the dropout masks, and then four for each set of weights.
Tape& tape_of(std::span<const Var> inputs) {
  for (const Var& input : inputs) {
    if (detail::TapeAccess::link(input).linked()) return input.tape();
  }
  return inputs.front().tape();  // throws, and says why
}

struct RecurrentOp {
  static constexpr auto rule = Rule::reference;
  static constexpr std::size_t first_weight = 4;

  std::string_view name = "lstm";
  RecurrentInputs settings;  // without the tensors
  std::vector<Saved> saved;
  std::vector<Tensor> reserve;

  [[nodiscard]] RecurrentInputs with(std::span<const Tensor> in) const {
    RecurrentInputs inputs = settings;
    inputs.x = in[0];
    inputs.initial = {in[1], in[2]};
    inputs.options.dropout_masks = in[3];
    for (std::size_t i = first_weight; i < in.size(); i += 4) {
      inputs.weights.push_back({in[i], in[i + 1], in[i + 2], in[i + 3]});
    }
    return inputs;
  }

  std::vector<Tensor> forward(Forward& call, std::span<const Tensor> in) {
    settings.keep_reserve = call.recording();
    if (settings.options.dropout > 0) settings.dropout_key = call.rng().next();
    RecurrentResult result = RecurrentOps::recurrent(with(in));
    reserve = std::move(result.reserve);
    if (call.recording()) {
      for (const Tensor& input : in) saved.push_back(call.save(input));
    }
    call.set_layout(settings.layout);
    if (settings.cell != Cell::lstm) return {result.y, result.state.h};
    return {result.y, result.state.h, result.state.c};
  }

  void backprop(Backward& call, std::span<const Tensor> dy) const {
    std::vector<Tensor> in(saved.size());
    for (std::size_t i = 0; i < in.size(); ++i) in[i] = *saved[i];
    RecurrentGradients into{call.grad(0), {}, {call.grad(1), call.grad(2)}};
    for (std::size_t i = first_weight; i < saved.size(); i += 4) {
      into.weights.push_back({call.grad(i), call.grad(i + 1), call.grad(i + 2), call.grad(i + 3)});
    }
    RecurrentOps::backprop_recurrent(dy[0], {dy[1], dy.size() > 2 ? dy[2] : Tensor()}, with(in),
                                     reserve, into);
  }

  [[nodiscard]] std::vector<Var> reference(std::span<const Var> in) const {
    std::vector<Tensor> values(in.size());
    for (std::size_t i = 0; i < in.size(); ++i) values[i] = in[i].value();
    std::vector<CellWeights<Var>> weights;
    for (std::size_t i = first_weight; i < in.size(); i += 4) {
      weights.push_back({in[i], in[i + 1], in[i + 2], in[i + 3]});
    }
    RecurrentInputs inputs = with(values);
    if (inputs.options.dropout > 0) inputs.dropout_key = tape_of(in).rng().next();
    const auto [y, state] = recurrent_reference(inputs, in[0], weights, {in[1], in[2]});
    if (settings.cell != Cell::lstm) return {y, state.h};
    return {y, state.h, state.c};
  }
};

// A step's state as that of a stack of one layer.
Var stacked(const Check& check, std::string_view name, const Var& state) {
  if (!state.defined()) return state;
  if (state.rank() != 1 && state.rank() != 2) {
    check.fail<ShapeError>("{} is {} but must have rank 1 or 2", name, state.shape());
  }
  const Index hidden = state.shape(-1);
  const bool shared = state.rank() == 1 || state.shape(0) == 1;
  return reshape(state.with_layout({}),
                 shared ? Shape{1, hidden} : Shape{1, state.shape(0), hidden});
}

}  // namespace

RecurrentOutput recurrent(Cell cell, const Var& x, std::span<const CellWeights<Var>> weights,
                          const RecurrentState& initial, const RecurrentOptions& options) {
  Check(cell_name(cell)).probability("the dropout rate", options.dropout);
  std::vector<Var> inputs{x, initial.h, initial.c, options.dropout_masks};
  for (const auto& set : weights) {
    inputs.insert(inputs.end(), {set.weight_ih, set.weight_hh, set.bias_ih, set.bias_hh});
  }
  RecurrentOp op{cell_name(cell), {.cell = cell, .layout = x.layout(), .options = options}};
  const bool has_gaps = weights.size() > (options.bidirectional ? 2 : 1);
  const bool drops = has_gaps && options.dropout > 0 && !options.dropout_masks.defined() &&
                     tape_of(inputs).mode() == Mode::train;
  if (!drops) op.settings.options.dropout = 0;
  const std::vector<Var> outputs = apply_list(std::move(op), inputs);
  return {outputs[0], {outputs[1], cell == Cell::lstm ? outputs[2] : Var()}};
}

RecurrentState recurrent_step(Cell cell, const Var& x, const CellWeights<Var>& weights,
                              const RecurrentState& state) {
  const Check check(cell_name(cell));
  const Var rows = x.rank() == 1 ? reshape(x, {1, x.shape(0)}) : x;
  check.rank("x", rows.value(), 2);
  const Layout one_each(std::vector<Index>(rows.shape(0), 1));
  const auto [y, next] = recurrent(cell, rows.with_layout(one_each), {&weights, 1},
                                   {stacked(check, "h", state.h), stacked(check, "c", state.c)});
  const Layout layout = x.rank() == 1 ? Layout() : x.layout();
  return {y.with_layout(layout),
          next.c.defined() ? reshape(next.c, y.shape()).with_layout(layout) : Var()};
}

RecurrentState carry(const RecurrentState& state) { return {state.h.value(), state.c.value()}; }

}  // namespace autodiff
