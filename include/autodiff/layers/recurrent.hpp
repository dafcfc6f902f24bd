#pragma once

#include "autodiff/layers/model.hpp"
#include "autodiff/ops/recurrent.hpp"

namespace autodiff {

struct RecurrentLayerOptions {
  Index hidden = 0;  ///< For each direction; 0: the input's width.
  Index in = 0;      ///< 0: inferred.
  Index depth = 1;
  bool bidirectional = false;
  double dropout = 0;  ///< Between layers.
  bool bias = true;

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

class LSTM : public Recurrent {
 public:
  explicit LSTM(const RecurrentLayerOptions& options = {}) : Recurrent(Cell::lstm, options) {}
};

class GRU : public Recurrent {
 public:
  explicit GRU(const RecurrentLayerOptions& options = {}) : Recurrent(Cell::gru, options) {}
};

/// With tanh. For relu: `Recurrent(Cell::rnn_relu, options)`.
class RNN : public Recurrent {
 public:
  explicit RNN(const RecurrentLayerOptions& options = {}) : Recurrent(Cell::rnn_tanh, options) {}
};

}  // namespace autodiff
