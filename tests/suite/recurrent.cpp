#include "autodiff/ops/rearrange.hpp"
#include "suite/samples.hpp"
#include "support/cells.hpp"

namespace autodiff::test {
namespace {

// Every sample's inputs are x, h0, c0 and then the weights.
RecurrentOutput run(Cell cell, Inputs in, const RecurrentOptions& options) {
  return recurrent(cell, in[0], in_sets(in.subspan(3)), {in[1], in[2]}, options);
}

Call all_outputs(Cell cell, const RecurrentOptions& options = {}) {
  return [=](Inputs in) {
    const auto [y, state] = run(cell, in, options);
    return cell == Cell::lstm ? std::vector{y, state.h, state.c} : std::vector{y, state.h};
  };
}

enum class Start { absent, shared, own };

std::vector<Var> draw_inputs(Samples& s, Cell cell, const Layout& layout, const StackSizes& sizes,
                             Start start) {
  const Index stack = sizes.depth * sizes.directions;
  const Shape shape = start == Start::shared ? Shape{stack, sizes.hidden}
                                             : Shape{stack, layout.count(), sizes.hidden};
  const auto state = [&](bool used) { return used ? Var(s.draw(shape, 0.5)) : Var(); };
  std::vector<Var> inputs{s.ragged(layout, sizes.input), state(start != Start::absent),
                          state(start != Start::absent && cell == Cell::lstm)};
  for (const Var& weight : draw_weights(s.draw, cell, sizes)) inputs.push_back(weight);
  return inputs;
}

void add_cell(Samples& s, Cell cell) {
  const std::string name(cell_name(cell));
  const RecurrentOptions both{.bidirectional = true};
  const auto accept = [&](const std::string& what, const Call& call, const Layout& layout,
                          const StackSizes& sizes, Start start) {
    s.accept({name + ", " + what, call, draw_inputs(s, cell, layout, sizes, start)});
  };
  accept("three bidirectional layers", all_outputs(cell, both), {3, 1, 2}, {2, 2, 3, 2},
         Start::own);
  accept("empty sequences", all_outputs(cell), {0, 1, 0, 3, 0}, {3, 5}, Start::shared);
  accept("no sequences", all_outputs(cell), Layout(std::vector<Index>()), {}, Start::shared);
  accept("only empty ones", all_outputs(cell), {0, 0}, {}, Start::own);
  accept("dropout", all_outputs(cell, {.dropout = 0.4}), {2, 3}, {2, 3, 2}, Start::absent);
  accept(
      "y alone", [=](Inputs in) { return run(cell, in, {}).y; }, {2, 3}, {}, Start::own);
  accept(
      "h alone", [=](Inputs in) { return run(cell, in, {}).state.h; }, {2, 3}, {}, Start::own);
  if (cell == Cell::lstm) {
    accept(
        "c alone", [=](Inputs in) { return run(cell, in, {}).state.c; }, {2, 3}, {}, Start::own);
  }

  accept("wider than a vector", all_outputs(cell, both), {2, 0, 4, 1}, {3, 19, 1, 2},
         Start::shared);
  s.accept(
      {name + ", threaded, in several chunks",
       [=](Inputs in) { return run(cell, in, both).y; },
       draw_inputs(s, cell, {60, 7, 0, 90, 33, 33},
                   {5, cell == Cell::lstm || cell == Cell::gru ? 32 : 52, 1, 2}, Start::shared),
       {},
       1e-4});

  // Two of every three rows are one of five, and the sequences need more than one sweep.
  std::vector<Index> lengths(67, 2);
  lengths[3] = 5;
  const Layout layout(lengths);
  std::vector<Index> rows(layout.rows());
  for (Index i = 0; i < layout.rows(); ++i) rows[i] = i % 3 == 0 ? i : i % 5;
  auto repeating = draw_inputs(s, cell, layout, {5, 3, 1, 2}, Start::shared);
  repeating[0] = Ragged(RearrangeOps::take(repeating[0].value(), tensor(rows)), layout);
  s.accept(
      {name + ", with repeated rows", [=](Inputs in) { return run(cell, in, both).y; }, repeating});
  s.accept_long({name + ", many sequences", all_outputs(cell),
                 draw_inputs(s, cell, Layout::uniform(very_many / 2, 1), {}, Start::shared)});

  auto no_bias = draw_inputs(s, cell, {2, 1}, {}, Start::absent);
  no_bias[5] = no_bias[6] = Var();
  s.accept({name + ", no biases", all_outputs(cell), no_bias});

  auto step = draw_inputs(s, cell, {1, 1, 1}, {}, Start::shared);
  s.accept(
      {name + ", one step",
       [=](Inputs in) {
         const auto [h, c] = recurrent_step(cell, in[0], in_sets(in.subspan(3))[0], {in[1], in[2]});
         return c.defined() ? std::vector{h, c} : std::vector{h};
       },
       step});
}

void add_rejections(Samples& s) {
  const auto reject = [&](const std::string& message, Cell cell, std::size_t input,
                          const Var& value) {
    auto inputs = draw_inputs(s, cell, {2, 1}, {3, 2, 2}, Start::own);
    inputs[input] = value;
    s.reject({message, all_outputs(cell), inputs});
  };
  reject("lstm: weight_ih_l0 is [8, 3] but must be [8, 4]", Cell::lstm, 0, s.ragged({2, 1}, 4));
  reject("h0 is [2, 3, 2] but must be [2, 2, 2]", Cell::gru, 1, s.draw({2, 3, 2}));
  reject("only an LSTM has the state c", Cell::gru, 2, s.draw({2, 2}));
  reject("bias_hh_l1 is [3]", Cell::rnn_tanh, 10, s.draw({3}));
  reject("weight_hh_l1 is float32", Cell::rnn_relu, 8, zeros({2, 2}));
  s.reject({"at least one layer", all_outputs(Cell::lstm), {s.draw({1, 2}), Var(), Var()}});
}

const Family family("recurrent", [](Samples& s) {
  for (const Cell cell : all_cells) add_cell(s, cell);
  add_rejections(s);
});

}  // namespace
}  // namespace autodiff::test
