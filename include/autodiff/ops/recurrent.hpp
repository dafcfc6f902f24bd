#pragma once

// Recurrent cells over ragged batches. Weights have PyTorch's layout: G blocks of H rows, in the
// order i, f, g, o for an LSTM and r, z, n for a GRU. Below, I is the input's width, L the depth,
// Dir the number of directions and B the number of sequences.

#include <cstdint>
#include <span>
#include <vector>

#include "autodiff/core/into.hpp"
#include "autodiff/kernels/recurrent.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The state that the ops and the layers take and give.
using RecurrentState = CellState<Var>;

/// The directions and the dropout of a stack of cells.
struct RecurrentOptions {
  bool bidirectional = false;  ///< Each layer also runs from the last row to the first.

  /// In training, the rate of dropout on the output of each layer but the last.
  double dropout = 0;

  /// Your own factors instead, (L - 1, N, Dir * H), applied in every mode.
  Tensor dropout_masks = {};
};

/// What a stack of cells gives.
struct RecurrentOutput {
  /// (N, Dir * H): the last layer's forward outputs, then its reverse ones.
  Var y;

  /// After each sequence's last row, or in reverse after its first. An empty sequence passes its
  /// initial state through.
  RecurrentState state;
};

/// Runs a stack of cells over each sequence of x (N, I), as one node on the tape.
RecurrentOutput recurrent(Cell cell, const Var& x, std::span<const CellWeights<Var>> weights,
                          const RecurrentState& initial = {}, const RecurrentOptions& options = {});

/// One step of one cell, for x (B, I) or a lone vector. The state is (B, H); or (H) or (1, H) if
/// the batch shares it; or absent. The result is (B, H), and its `h` is also the cell's output.
RecurrentState recurrent_step(Cell cell, const Var& x, const CellWeights<Var>& weights,
                              const RecurrentState& state = {});

/// The state's values as constants on no tape, to start the next batch from: truncated
/// backpropagation through time.
RecurrentState carry(const RecurrentState& state);

/// Everything that a stack's forward pass reads; its backprop needs the same.
struct RecurrentInputs {
  Cell cell = Cell::lstm;                         ///< The kind of every cell in the stack.
  Tensor x = {};                                  ///< (N, I).
  Layout layout = {};                             ///< Undefined for one sequence.
  std::vector<CellWeights<Tensor>> weights = {};  ///< Layer by layer, the forward direction first.
  CellState<Tensor> initial = {};                 ///< Undefined for zeros.
  RecurrentOptions options = {};                  ///< As for the op.
  std::uint64_t dropout_key = 0;                  ///< Decides the masks of `options.dropout`.
  bool keep_reserve = false;                      ///< Needed if backprop is to follow.
};

/// What `Ops::recurrent` gives.
struct RecurrentResult {
  Tensor y;                 ///< (N, Dir * H).
  CellState<Tensor> state;  ///< The final state.

  /// What backprop needs, in a form that is the backend's own; empty unless it was asked for.
  std::vector<Tensor> reserve;
};

/// Where the gradients of the RecurrentInputs go.
struct RecurrentGradients {
  Into x = {};                                  ///< (N, I).
  std::vector<CellWeights<Into>> weights = {};  ///< One for each of the inputs', or none.
  CellState<Into> initial = {};                 ///< In the shape of the initial state.
};

/// The sizes by which `Ops::lstm_from_thinc` cuts a vector into weights.
struct LSTMSizes {
  Index in = 0;                ///< The input's width.
  Index hidden = 0;            ///< The state's width, for one direction.
  Index depth = 1;             ///< The number of layers.
  bool bidirectional = false;  ///< Whether each layer has two directions.
};

/// The kernels of the recurrent cells, in `Ops`.
struct RecurrentOps {
  /// The kernel of `recurrent`. It always applies `options.dropout`: set that to 0 for inference.
  static RecurrentResult recurrent(const RecurrentInputs& inputs);

  /// Its backprop. An undefined `dy` or `dstate` counts as zeros. The reserve can be used again.
  static void backprop_recurrent(const Tensor& dy, const CellState<Tensor>& dstate,
                                 const RecurrentInputs& inputs, std::span<const Tensor> reserve,
                                 const RecurrentGradients& into);

  /// Cuts the one vector in which Thinc keeps an LSTM's weights; `lstm_to_thinc` joins them again.
  static std::vector<CellWeights<Tensor>> lstm_from_thinc(const Tensor& params,
                                                          const LSTMSizes& sizes);
  static Tensor lstm_to_thinc(std::span<const CellWeights<Tensor>> weights);
};

}  // namespace autodiff
