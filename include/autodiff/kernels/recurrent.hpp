#pragma once

// What the ops of ops/recurrent.hpp share with their kernels.

namespace autodiff {

/// The kind of step, with u = W_ih x + b_ih and v = W_hh h + b_hh, each in G blocks of H rows.
enum class Cell {
  rnn_relu,  ///< h' = relu(u + v).
  rnn_tanh,  ///< h' = tanh(u + v).
  lstm,      ///< i, f, o = sigmoid(u + v); g = tanh(u + v); c' = f c + i g; h' = o tanh(c').
  gru,       ///< r, z = sigmoid(u + v); n = tanh(u_n + r v_n); h' = (1 - z) n + z h.
};

/// The weights of one layer in one direction, as Vars, Tensors or destinations for gradients. A
/// stack lists them layer by layer, the forward direction first. Biases may be absent.
template <class Value>
struct CellWeights {
  Value weight_ih = {};  ///< (G * H, I) in the first layer, and (G * H, Dir * H) above it.
  Value weight_hh = {};  ///< (G * H, H).
  Value bias_ih = {};    ///< (G * H).
  Value bias_hh = {};    ///< (G * H).
};

/// A final state is (L * Dir, B, H). An initial one is that too, or (L * Dir, H) if the batch
/// shares it, or absent for zeros. Only an LSTM has `c`.
template <class Value>
struct CellState {
  Value h = {};  ///< The hidden state.
  Value c = {};  ///< An LSTM's cell state.
};

}  // namespace autodiff
