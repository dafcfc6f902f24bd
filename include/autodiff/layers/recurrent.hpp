#pragma once

// LSTM, GRU and RNN.

#include "autodiff/layers/model.hpp"
#include "autodiff/ops/recurrent.hpp"

namespace autodiff {

/// For LSTM, GRU, RNN and Recurrent.
struct RecurrentLayerOptions {
  Index hidden = 0;  ///< The state's width in each direction. 0: the input's width.
  Index in = 0;      ///< The input's width. 0: inferred.
  Index depth = 1;   ///< The number of layers. Each reads the whole output of the one below.
  bool bidirectional = false;  ///< Each layer also runs from the last row to the first.
  /// In training, on the output of each layer but the last; never on the state.
  double dropout = 0;
  bool bias = true;  ///< Whether the cells have b_ih and b_hh, which start at zero.

  /// Start every sequence from the parameters "h0" and "c0" (zeros at first) instead of zeros.
  bool learn_initial_state = false;

  /// For the weight matrices; by default uniform within 1 / sqrt(hidden).
  Initializer init = {};
};

/// A stack of recurrent cells. Its parameters have PyTorch's names and layout ("weight_ih_l0",
/// "bias_hh_l1_reverse"), so a saved nn.LSTM, nn.GRU or nn.RNN loads as it is.
class Recurrent : public Model {
 public:
  explicit Recurrent(Cell cell, const RecurrentLayerOptions& options = {});

  /// Like calling the model, but from a given state, and with the final one.
  [[nodiscard]] RecurrentOutput run(const Var& x, const RecurrentState& initial = {}) const;

  /// Advances B sequences by one row each, x (B, I), for decoding. One direction only. The
  /// output has the layout of x; `attention` needs `Layout::uniform(B, 1)` to tell the rows apart.
  [[nodiscard]] RecurrentOutput step(const Var& x, const RecurrentState& state = {}) const;
};

/// A stack of `Cell::lstm`.
class LSTM : public Recurrent {
 public:
  explicit LSTM(const RecurrentLayerOptions& options = {}) : Recurrent(Cell::lstm, options) {}
};

/// A stack of `Cell::gru`.
class GRU : public Recurrent {
 public:
  explicit GRU(const RecurrentLayerOptions& options = {}) : Recurrent(Cell::gru, options) {}
};

/// A stack of `Cell::rnn_tanh`. For relu, use `Recurrent(Cell::rnn_relu, options)`.
class RNN : public Recurrent {
 public:
  explicit RNN(const RecurrentLayerOptions& options = {}) : Recurrent(Cell::rnn_tanh, options) {}
};

}  // namespace autodiff
