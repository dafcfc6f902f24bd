#include "ops/recurrent_reference.hpp"

#include "autodiff/ops/activation.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "ops/product_gradient.hpp"
#include "ops/recurrent_stack.hpp"
#include "ops/steps.hpp"

namespace autodiff {
namespace {

/// The next h, and an LSTM's c after it, from u = W_ih x + b_ih and v = W_hh h + b_hh.
Steps::State next_state(Cell cell, const Var& u, const Var& v, const Steps::State& state) {
  if (cell == Cell::rnn_relu) return {relu(u + v)};
  if (cell == Cell::rnn_tanh) return {tanh(u + v)};
  if (cell == Cell::lstm) {
    const std::vector<Var> gates = split(u + v, 4, 1);
    const Var kept = sigmoid(gates[1]) * state[1];
    const Var c = kept + sigmoid(gates[0]) * tanh(gates[2]);
    return {sigmoid(gates[3]) * tanh(c), c};
  }
  const std::vector<Var> us = split(u, 3, 1);
  const std::vector<Var> vs = split(v, 3, 1);
  const Var z = sigmoid(us[1] + vs[1]);
  const Var n = tanh(us[2] + sigmoid(us[0] + vs[0]) * vs[2]);
  return {n + z * (state[0] - n)};
}

/// Runs one layer in one direction. Returns its output, and leaves the final state in `state`.
Var run_direction(Cell cell, const Steps& steps, const Var& x, const CellWeights<Var>& weights,
                  Steps::State& state) {
  const Var projected = exact_affine(steps.to_steps(x), weights.weight_ih, weights.bias_ih);
  std::vector<Var> outputs;
  state = steps.run(projected, state, [&](Index, const Var& u, const Steps::State& before) {
    const Var v = exact_affine(before[0], weights.weight_hh, weights.bias_hh);
    Steps::State after = next_state(cell, u, v, before);
    outputs.push_back(after[0]);
    return after;
  });
  return steps.to_batch(concat(outputs));
}

/// The (B, H) that the weights at `position` start from, of a whole stack's h or c.
Var starting_state(const Var& all, Index position, const Shape& shape, const Var& x) {
  if (!all.defined()) return zeros(shape, x.dtype(), x.device());
  const Var own = slice(all.with_layout({}), {.start = position, .stop = position + 1});
  return all.rank() == 2 ? broadcast_to(own, shape) : reshape(own, shape);
}

}  // namespace

RecurrentOutput recurrent_reference(const RecurrentInputs& inputs, const Var& x,
                                    std::span<const CellWeights<Var>> weights,
                                    const RecurrentState& initial) {
  const RecurrentStack layers(Check(cell_name(inputs.cell)), inputs);
  const bool has_c = inputs.cell == Cell::lstm;
  const Shape shape{layers.state_shape()[1], layers.state_shape()[2]};
  std::vector<Var> final_h;
  std::vector<Var> final_c;
  Var y = x;
  for (Index layer = 0; layer < layers.depth(); ++layer) {
    const Var below = layer == 0 ? y : layers.drop(y, layer - 1);
    std::vector<Var> halves;
    for (Index direction = 0; direction < layers.directions(); ++direction) {
      const Index position = layer * layers.directions() + direction;
      Steps::State state{starting_state(initial.h, position, shape, x)};
      if (has_c) state.push_back(starting_state(initial.c, position, shape, x));
      const Steps steps(layers.layout(), direction == 1);
      halves.push_back(run_direction(inputs.cell, steps, below, weights[position], state));
      final_h.push_back(state[0]);
      if (has_c) final_c.push_back(state[1]);
    }
    y = halves.size() == 1 ? halves[0] : concat(halves, 1);
  }
  return {y.with_layout(inputs.layout), {stack(final_h), has_c ? stack(final_c) : Var()}};
}

}  // namespace autodiff
