#include "autodiff/ops/ops.hpp"
#include "ops.hpp"

namespace autodiff::conformance {
namespace {

/// PyTorch's endings for the names of a stack's weights, in the stack's order.
std::vector<std::string> suffixes(Run& r) {
  std::vector<std::string> found;
  for (Index layer = 0; layer < r.integer("depth"); ++layer) {
    found.push_back("_l" + std::to_string(layer));
    if (r.flag("bidirectional")) found.push_back(found.back() + "_reverse");
  }
  return found;
}

CellWeights<Var> cell_weights(Run& r, const std::string& suffix) {
  return {r.in("weight_ih" + suffix), r.in("weight_hh" + suffix), r.in("bias_ih" + suffix),
          r.in("bias_hh" + suffix)};
}

template <Cell cell>
void run_stack(Run& r) {
  std::vector<CellWeights<Var>> weights;
  for (const std::string& suffix : suffixes(r)) weights.push_back(cell_weights(r, suffix));
  RecurrentOptions options{.bidirectional = r.flag("bidirectional")};
  if (r.has("dropout_mask")) options.dropout_masks = r.tensor("dropout_mask");

  const RecurrentOutput result =
      recurrent(cell, r.ragged("X"), weights, {r.optional("h0"), r.optional("c0")}, options);
  r.out(result.y);
  r.out("hn", result.state.h);
  r.out("cn", result.state.c);
}

template <Cell cell>
void run_step(Run& r) {
  const RecurrentState state =
      recurrent_step(cell, r.in("X"), cell_weights(r, ""), {r.in("h"), r.optional("c")});
  r.out("h", state.h);
  r.out("c", state.c);
}

std::vector<CellWeights<Tensor>> converted_weights(Run& r) {
  return Ops::lstm_from_thinc(r.tensor("params"), {.in = r.integer("input"),
                                                   .hidden = r.integer("hidden"),
                                                   .depth = r.integer("depth"),
                                                   .bidirectional = r.flag("bidirectional")});
}

void run_lstm_from_thinc(Run& r) {
  const std::vector<CellWeights<Tensor>> weights = converted_weights(r);
  const std::vector<std::string> names = suffixes(r);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    r.out("weight_ih" + names.at(k), weights[k].weight_ih);
    r.out("weight_hh" + names.at(k), weights[k].weight_hh);
    r.out("bias_ih" + names.at(k), weights[k].bias_ih);
    r.out("bias_hh" + names.at(k), weights[k].bias_hh);
  }
}

void run_lstm_thinc(Run& r) {
  const RecurrentInputs inputs{.cell = Cell::lstm,
                               .x = r.tensor("X"),
                               .layout = r.layout(),
                               .weights = converted_weights(r),
                               .options = {.bidirectional = r.flag("bidirectional")}};
  r.out(Ops::recurrent(inputs).y);
}

}  // namespace

Implementations recurrent_ops() {
  return {
      {"rnn_relu", run_stack<Cell::rnn_relu>},
      {"rnn_tanh", run_stack<Cell::rnn_tanh>},
      {"lstm", run_stack<Cell::lstm>},
      {"gru", run_stack<Cell::gru>},
      {"rnn_relu_step", run_step<Cell::rnn_relu>},
      {"rnn_tanh_step", run_step<Cell::rnn_tanh>},
      {"lstm_step", run_step<Cell::lstm>},
      {"gru_step", run_step<Cell::gru>},
      {"lstm_from_thinc", run_lstm_from_thinc},
      {"lstm_thinc", run_lstm_thinc},
  };
}

}  // namespace autodiff::conformance
