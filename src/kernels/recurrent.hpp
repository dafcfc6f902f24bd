#pragma once

#include "autodiff/kernels/recurrent.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

constexpr Index gate_count(Cell cell) { return cell == Cell::lstm ? 4 : cell == Cell::gru ? 3 : 1; }

/// One layer of a stack, in one or both directions. The caller stacks layers and applies dropout
/// between them, so that masks are the same on every backend.
struct CellLayer {
  Cell cell;
  Tensor x;
  Layout layout;
  std::span<const CellWeights<Tensor>> directions;
  CellState<Tensor> initial;  // (Dir, H), (Dir, B, H) or undefined

  [[nodiscard]] Index hidden() const { return directions.front().weight_hh.shape(1); }
};

struct CellLayerGradients {
  Into x;
  std::span<const CellWeights<Into>> directions;
  CellState<Into> initial;
};

/// The contract is one that cuDNN can meet: a layer at a time, final states (Dir, B, H), an opaque
/// reserve that lives from forward to backprop, and one backprop call for data and weights, inside
/// which a backend orders the two as it must.
struct RecurrentKernels : KernelFamily {
  static const RecurrentKernels& host();

  /// `reserve` is a vector of `reserve_size` elements, or undefined in inference.
  virtual void forward(const CellLayer& layer, Tensor& y, CellState<Tensor>& final_state,
                       Tensor& reserve) const = 0;

  /// `dy` and the parts of `dfinal` may be undefined, for zeros. The reserve must stay usable.
  virtual void backprop(const CellLayer& layer, const Tensor& reserve, const Tensor& dy,
                        const CellState<Tensor>& dfinal, const CellLayerGradients& into) const = 0;

  [[nodiscard]] virtual Index reserve_size(const CellLayer& layer) const = 0;

  /// Whether a forward pass of this layer can have left a reserve of that size, under any options.
  [[nodiscard]] virtual bool is_reserve_size(const CellLayer& layer, Index size) const {
    return size == reserve_size(layer);
  }
};

}  // namespace autodiff
