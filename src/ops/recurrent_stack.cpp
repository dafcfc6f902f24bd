// Stacks of recurrent layers on `Ops`: validation, and the loop over the layers in both passes.

#include "ops/recurrent_stack.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "core/splitmix.hpp"
#include "ops/dropout_with_key.hpp"

namespace autodiff {

RecurrentStack::RecurrentStack(const Check& check, const RecurrentInputs& inputs)
    : inputs_(inputs),
      directions_(inputs.options.bidirectional ? 2 : 1),
      depth_(std::ssize(inputs.weights) / directions_) {
  check.real("x", inputs.x, 2);
  layout_ = check.sequences(inputs.layout, inputs.x.shape(0));
  if (depth_ < 1 || depth_ * directions_ != std::ssize(inputs.weights)) {
    check.fail<ShapeError>("it needs {} set(s) of weights for each of at least one layer, not {}",
                           directions_, inputs.weights.size());
  }
  check.rank("weight_hh_l0", inputs.weights.front().weight_hh, 2);
  hidden_ = inputs.weights.front().weight_hh.shape(1);
  for (Index position = 0; position < depth_ * directions_; ++position) {
    check_weights(check, position);
  }
  check_state(check, "h0", inputs.initial.h);
  check_state(check, "c0", inputs.initial.c);
  if (inputs.initial.c.defined() && inputs.cell != Cell::lstm) {
    check.fail<ValueError>("only an LSTM has the state c");
  }
  check.probability("the dropout rate", inputs.options.dropout);
  if (const Tensor& masks = inputs.options.dropout_masks; masks.defined()) {
    check.like("dropout_masks", masks, inputs.x,
               {depth_ - 1, layout_.rows(), directions_ * hidden_});
  }
}

void RecurrentStack::check_weights(const Check& check, Index position) const {
  const Index rows = Shape{gate_count(inputs_.cell), hidden_}.size();
  const Index width = position < directions_ ? inputs_.x.shape(1) : directions_ * hidden_;
  const auto require = [&](std::string_view name, const Tensor& tensor, const Shape& shape) {
    // A decoder comes here at every step, so the name is spelt out only for an error.
    if (tensor.defined() && tensor.shape() == shape && tensor.dtype() == inputs_.x.dtype() &&
        tensor.device() == inputs_.x.device()) {
      return;
    }
    const std::string full_name = std::string(name) + weight_suffix(position, directions_);
    check.same_type(full_name, tensor, inputs_.x);
    check.fail<ShapeError>("{} is {} but must be {} for x {} and hidden width {}", full_name,
                           tensor.shape(), shape, inputs_.x.shape(), hidden_);
  };
  const CellWeights<Tensor>& weights = inputs_.weights[position];
  require("weight_hh", weights.weight_hh, {rows, hidden_});
  require("weight_ih", weights.weight_ih, {rows, width});
  if (weights.bias_ih.defined()) require("bias_ih", weights.bias_ih, {rows});
  if (weights.bias_hh.defined()) require("bias_hh", weights.bias_hh, {rows});
}

void RecurrentStack::check_state(const Check& check, std::string_view name,
                                 const Tensor& state) const {
  if (!state.defined()) return;
  check.same_type(name, state, inputs_.x);
  const Shape shared{depth_ * directions_, hidden_};
  if (state.shape() != shared && state.shape() != state_shape()) {
    check.fail<ShapeError>("{} is {} but must be {}, or {} if the batch shares it", name,
                           state.shape(), state_shape(), shared);
  }
}

CellLayer RecurrentStack::layer(Index number, const Tensor& x) const {
  return {inputs_.cell,
          x,
          layout_,
          std::span(inputs_.weights).subspan(number * directions_, directions_),
          {part(inputs_.initial.h, number), part(inputs_.initial.c, number)}};
}

Var RecurrentStack::drop(const Var& y, Index layer) const {
  const RecurrentOptions& options = inputs_.options;
  if (options.dropout_masks.defined()) {
    return y * options.dropout_masks.rows(layer, layer + 1).reshape(y.shape());
  }
  if (options.dropout == 0) return y;
  std::uint64_t state = splitmix::forked(splitmix::seeded(inputs_.dropout_key), layer);
  return dropout_with_key(y, options.dropout, splitmix::next(state));
}

// For each layer the reserve has the kernel's own, and then, but for the last, the next one's
// input.
RecurrentResult RecurrentOps::recurrent(const RecurrentInputs& inputs) {
  const RecurrentStack stack(Check(cell_name(inputs.cell)), inputs);
  const auto& cells = kernels<RecurrentKernels>(inputs.x.device());
  RecurrentResult result;
  result.state.h = empty_like(inputs.x, stack.state_shape());
  if (inputs.cell == Cell::lstm) result.state.c = empty_like(result.state.h);
  Tensor x = inputs.x;
  for (Index number = 0; number < stack.depth(); ++number) {
    const CellLayer layer = stack.layer(number, x);
    result.y = empty_like(x, stack.output_shape());
    CellState<Tensor> state{stack.part(result.state.h, number), stack.part(result.state.c, number)};
    Tensor reserve = inputs.keep_reserve ? empty_like(x, {cells.reserve_size(layer)}) : Tensor();
    cells.forward(layer, result.y, state, reserve);
    if (inputs.keep_reserve) result.reserve.push_back(reserve);
    if (number + 1 == stack.depth()) break;
    x = stack.drop(result.y, number).value();
    if (inputs.keep_reserve) result.reserve.push_back(x);
  }
  return result;
}

namespace {

void check_reserve(const Check& check, const RecurrentStack& stack, const Tensor& x,
                   std::span<const Tensor> reserve) {
  if (std::ssize(reserve) != 2 * stack.depth() - 1) {
    check.fail<StateError>("the reserve is not from a forward pass of this stack that kept one");
  }
  for (Index number = 0; number < stack.depth(); ++number) {
    const Tensor& input = number == 0 ? x : reserve[2 * number - 1];
    if (number > 0) check.like("the reserve", input, x, stack.output_shape());
    const auto& cells = kernels<RecurrentKernels>(x.device());
    const CellLayer layer = stack.layer(number, input);
    const Tensor& kept = reserve[2 * number];
    const bool fits = kept.defined() && cells.is_reserve_size(layer, kept.size());
    check.like("the reserve", kept, x, {fits ? kept.size() : cells.reserve_size(layer)});
  }
}

RecurrentGradients prepare(const Check& check, const RecurrentInputs& inputs,
                           RecurrentGradients into) {
  if (into.weights.empty()) into.weights.resize(inputs.weights.size());
  if (into.weights.size() != inputs.weights.size()) {
    check.fail<ShapeError>("there are {} sets of weights but {} of destinations",
                           inputs.weights.size(), into.weights.size());
  }
  const auto ready = [&](std::string_view name, Into& destination, const Tensor& value) {
    if (!destination) return;
    if (!value.defined()) check.fail<ValueError>("{} is wanted, but that input is absent", name);
    destination = check.prepare(name, destination, value);
  };
  ready("dx", into.x, inputs.x);
  ready("dh0", into.initial.h, inputs.initial.h);
  ready("dc0", into.initial.c, inputs.initial.c);
  for (std::size_t i = 0; i < into.weights.size(); ++i) {
    ready("dweight_ih", into.weights[i].weight_ih, inputs.weights[i].weight_ih);
    ready("dweight_hh", into.weights[i].weight_hh, inputs.weights[i].weight_hh);
    ready("dbias_ih", into.weights[i].bias_ih, inputs.weights[i].bias_ih);
    ready("dbias_hh", into.weights[i].bias_hh, inputs.weights[i].bias_hh);
  }
  return into;
}

}  // namespace

void RecurrentOps::backprop_recurrent(const Tensor& dy, const CellState<Tensor>& dstate,
                                      const RecurrentInputs& inputs,
                                      std::span<const Tensor> reserve,
                                      const RecurrentGradients& into) {
  const Check check(cell_name(inputs.cell));
  const RecurrentStack stack(check, inputs);
  if (dy.defined()) check.like("dy", dy, inputs.x, stack.output_shape());
  if (dstate.h.defined()) check.like("dhn", dstate.h, inputs.x, stack.state_shape());
  if (dstate.c.defined()) check.like("dcn", dstate.c, inputs.x, stack.state_shape());
  check_reserve(check, stack, inputs.x, reserve);
  const RecurrentGradients ready = prepare(check, inputs, into);

  Tensor arriving = dy;
  for (Index number = stack.depth() - 1; number >= 0; --number) {
    const Tensor& x = number == 0 ? inputs.x : reserve[2 * number - 1];
    Tensor dx = number == 0 ? Tensor() : empty_like(x);
    CellState<Tensor> dinitial;
    const auto part = [&](Into whole, Tensor& view) {
      if (whole) view = stack.part(*whole.tensor, number);
      return whole ? Into{&view, whole.write} : whole;
    };
    kernels<RecurrentKernels>(x.device())
        .backprop(
            stack.layer(number, x), reserve[2 * number], arriving,
            {stack.part(dstate.h, number), stack.part(dstate.c, number)},
            {number == 0 ? ready.x : overwrite(dx),
             std::span(ready.weights).subspan(number * stack.directions(), stack.directions()),
             {part(ready.initial.h, dinitial.h), part(ready.initial.c, dinitial.c)}});
    if (number > 0) arriving = stack.drop(dx, number - 1).value();
  }
}

}  // namespace autodiff
