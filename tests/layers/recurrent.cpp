#include "autodiff/autodiff.hpp"
#include "autodiff/testing/catch2.hpp"
#include "support/cells.hpp"
#include "support/errors.hpp"
#include "support/one_thread.hpp"

namespace autodiff::test {
namespace {

Recurrent make(Cell cell, RecurrentLayerOptions options) {
  options.in = 2;
  Recurrent layer(cell, options);
  layer.initialize({.dtype = DType::f64});
  Draw draw(1);
  for (const Parameter& parameter : layer.parameters()) {
    parameter.assign(draw(parameter.value().shape(), 0.6));
  }
  return layer;
}

Var of_sequence(const Var& state, Index sequence) {
  return slice(state, {.axis = 1, .start = sequence, .stop = sequence + 1});
}

}  // namespace

TEST_CASE("recurrent parameters have PyTorch's names and shapes") {
  const GRU gru({.hidden = 5, .in = 3, .depth = 2, .bidirectional = true});
  gru.initialize();
  CHECK(gru.parameters().size() == 16);
  CHECK(gru.parameter("weight_ih_l0_reverse").value().shape() == Shape{15, 3});
  CHECK(gru.parameter("weight_ih_l1").value().shape() == Shape{15, 10});
  CHECK(gru.parameter("weight_hh_l1_reverse").value().shape() == Shape{15, 5});
  CHECK(gru.parameter("bias_hh_l0").value().shape() == Shape{15});
  CHECK(gru.output_width() == 10);
  CHECK(make(Cell::lstm, {.bias = false}).parameters().size() == 2);
  CHECK_FAILS(LSTM({.depth = 0}), ValueError, "depth must be at least 1");
  Tape tape;
  CHECK_FAILS(gru.step(tape.input(ones({1, 3}))), StateError, "GRU: a bidirectional layer");
}

TEST_CASE("three bidirectional layers of each cell match finite differences to 1e-6") {
  const Cell cell = GENERATE(from_range(all_cells));
  const Recurrent layer = make(cell, {.hidden = 2,
                                      .depth = 3,
                                      .bidirectional = true,
                                      .dropout = 0.2,
                                      .learn_initial_state = true});
  const auto report =
      check_gradients(layer, Ragged(Draw()({6, 2}), {3, 1, 2}), {.relative_tolerance = 1e-6});
  CHECK_THAT(report, GradientsAgree());
  CHECK(report.kinks.empty());
}

TEST_CASE("an empty sequence passes its state and its gradient through") {
  const Recurrent lstm = make(Cell::lstm, {.hidden = 3});
  Tape tape;
  const Var h0 = tape.variable(full({1, 3, 3}, 0.5, DType::f64));
  const auto [y, state] = lstm.run(tape.input(Ragged(Draw()({4, 2}), {1, 0, 3})), {h0});
  CHECK(y.shape() == Shape{4, 3});
  CHECK(y.layout() == Layout{1, 0, 3});
  CHECK(values(of_sequence(state.h, 0).value()) == values(y.value().rows(0, 1)));
  CHECK(values(of_sequence(state.h, 1).value()) == Values(3, 0.5));
  CHECK(values(of_sequence(state.h, 2).value()) == values(y.value().rows(3, 4)));
  tape.backward(sum(state.h));
  CHECK(values(of_sequence(tape.grad(h0), 1).value()) == Values(3, 1));
}

TEST_CASE("each sequence gives what it gives alone, whatever its neighbours hold") {
  const Recurrent layer =
      make(GENERATE(from_range(all_cells)), {.depth = 2, .bidirectional = true});
  const auto run = [&](const Ragged& batch) {
    Tape tape;
    const Var x = tape.variable(batch);
    const auto [y, state] = layer.run(x);
    tape.backward(sum(y) + sum(state.h));
    return std::tuple(y.ragged(), state.h.value(), Ragged(tape.grad(x), batch.layout()));
  };
  const Ragged batch(Draw()({11, 2}), {1, 6, 4});
  batch[1].fill(GENERATE(1e6, nan));
  const auto [y, h, dx] = run(batch);
  for (const Index sequence : {0, 2}) {
    const auto [own_y, own_h, own_dx] = run({batch[sequence], {batch.layout().length(sequence)}});
    CHECK(same_bits(y[sequence], own_y.data()));
    CHECK(same_bits(of_sequence(h, sequence).value(), own_h));
    CHECK(same_bits(dx[sequence], own_dx.data()));
  }
}

TEST_CASE("stepping, and carrying the state across tapes, equal one long run") {
  const Recurrent layer = make(GENERATE(from_range(all_cells)), {.hidden = 3, .depth = 2});
  const Tensor x = Draw()({300, 2});
  const Tensor whole = layer.predict(x);
  const Index piece = GENERATE(1, 100);
  RecurrentState state;
  double largest = 0;
  for (Index row = 0; row < 300; row += piece) {
    Tape tape;
    const Var input = tape.input(x.rows(row, row + piece));
    const RecurrentOutput output = piece == 1 ? layer.step(input, state) : layer.run(input, state);
    largest = std::max(largest, distance(output.y.value(), whole.rows(row, row + piece)));
    state = carry(output.state);
  }
  CHECK(largest == 0);
}

TEST_CASE("a stack is one node, and its backward can run twice") {
  const Recurrent layer = make(Cell::lstm, {.depth = 3, .bidirectional = true});
  Profile profile;
  Tape tape(Mode::train, {.profile = &profile});
  const Var x = tape.variable(Draw()({9, 2}));
  const Var y = layer(x);
  REQUIRE(profile.rows().size() == 1);
  CHECK(profile.rows()[0].calls == 1);
  tape.backward(y, y.value(), {.retain = true});
  const Tensor first = tape.grad(x);
  tape.backward(y, y.value());
  CHECK(same_bits(tape.grad(x), first));
}

TEST_CASE("memory follows the words, not the longest sequence times the batch") {
  const OneThread one_thread;
  const Recurrent layer = make(Cell::lstm, {.hidden = 16, .bidirectional = true});
  const auto peak = [&](const std::vector<Index>& lengths, Mode mode) {
    const Ragged batch(zeros({4000, 2}, DType::f64), Layout(lengths));
    release_cached_memory();
    const std::size_t before = memory_stats().reserved_bytes;
    Tape tape(mode);
    const Var y = layer(tape.input(batch));
    if (mode == Mode::train) tape.backward(sum(y));
    return memory_stats().reserved_bytes - before;
  };
  const std::vector<Index> even(200, 20);
  std::vector<Index> skewed(200, 1);
  skewed[77] = 3801;
  CHECK(peak(skewed, Mode::train) < peak(even, Mode::train) * 5 / 4);
  CHECK(peak(even, Mode::infer) < peak(even, Mode::train) / 4);
}

TEST_CASE("dropout between layers finds the tape through the weights too") {
  Draw draw;
  Tape tape(Mode::train, Rng());
  auto weights = draw_weights(draw, Cell::gru, {.depth = 2});
  for (Var& weight : weights) weight = tape.variable(weight);
  const Tensor x = draw({9, 2});
  const auto y = [&](double rate) {
    return recurrent(Cell::gru, x, in_sets(weights), {}, {.dropout = rate}).y.value();
  };
  CHECK(distance(y(0.5), y(0)) > 0.01);
}

TEST_CASE("a stack on Ops checks everything before it writes") {
  Draw draw;
  const auto all = draw_weights(draw, Cell::lstm, {});
  RecurrentInputs inputs{
      .x = draw({3, 2}),
      .weights = {{all[0].value(), all[1].value(), all[2].value(), all[3].value()}}};
  CHECK(Ops::recurrent(inputs).reserve.empty());
  inputs.keep_reserve = true;
  const RecurrentResult result = Ops::recurrent(inputs);
  Tensor dx = full({3, 2}, 7, DType::f64);
  Tensor misshapen = zeros({3}, DType::f64);
  CHECK_FAILS(Ops::backprop_recurrent(result.y, {}, inputs, {}, {overwrite(dx)}), StateError,
              "reserve");
  CHECK_FAILS(Ops::backprop_recurrent(result.y, {}, inputs, result.reserve,
                                      {overwrite(dx), {{.bias_hh = overwrite(misshapen)}}}),
              ShapeError, "dbias_hh is [3] but must be [8]");
  CHECK(values(dx) == Values(6, 7));
  Ops::backprop_recurrent({}, {}, inputs, result.reserve, {overwrite(dx)});
  CHECK(values(dx) == Values(6, 0));
}

TEST_CASE("Thinc's vector converts to our weights and back") {
  const Tensor small = arange(0, 16);
  const auto weights = Ops::lstm_from_thinc(small, {.in = 1, .hidden = 1});
  CHECK(values(weights[0].weight_ih) == Values{1, 0, 3, 2});
  CHECK(values(weights[0].bias_ih) == Values{5, 4, 7, 6});
  CHECK(values(weights[0].weight_hh) == Values{9, 8, 11, 10});

  const LSTMSizes sizes{.in = 3, .hidden = 2, .depth = 2, .bidirectional = true};
  const Tensor params = arange(0, 240);
  CHECK(same_bits(Ops::lstm_to_thinc(Ops::lstm_from_thinc(params, sizes)), params));
  CHECK_FAILS(Ops::lstm_from_thinc(small, sizes), ShapeError, "16 values but these sizes need 240");
}

}  // namespace autodiff::test
