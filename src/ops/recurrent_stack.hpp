#pragma once

#include "autodiff/ops/recurrent.hpp"
#include "kernels/recurrent.hpp"
#include "ops/check.hpp"

namespace autodiff {

constexpr std::string_view cell_name(Cell cell) {
  switch (cell) {
    case Cell::rnn_relu: return "rnn_relu";
    case Cell::rnn_tanh: return "rnn_tanh";
    case Cell::lstm: return "lstm";
    case Cell::gru: return "gru";
  }
  return "recurrent";
}

/// What follows "weight_ih" and the like in PyTorch's names: "_l1_reverse".
inline std::string weight_suffix(Index position, Index directions) {
  return fmt::format("_l{}{}", position / directions, position % directions == 1 ? "_reverse" : "");
}

/// The inputs of a stack, once they have been checked against each other.
class RecurrentStack {
 public:
  RecurrentStack(const Check& check, const RecurrentInputs& inputs);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Index depth() const { return depth_; }
  [[nodiscard]] Index directions() const { return directions_; }
  [[nodiscard]] Shape output_shape() const { return {layout_.rows(), directions_ * hidden_}; }
  [[nodiscard]] Shape state_shape() const {
    return {depth_ * directions_, layout_.count(), hidden_};
  }

  [[nodiscard]] CellLayer layer(Index number, const Tensor& x) const;

  /// One layer's part of a state, which may be undefined.
  [[nodiscard]] Tensor part(const Tensor& state, Index layer) const {
    return state.defined() ? state.rows(layer * directions_, (layer + 1) * directions_) : state;
  }

  /// The output of a layer below the last, or its gradient, after dropout.
  [[nodiscard]] Var drop(const Var& y, Index layer) const;

 private:
  void check_weights(const Check& check, Index position) const;
  void check_state(const Check& check, std::string_view name, const Tensor& state) const;

  const RecurrentInputs& inputs_;
  Layout layout_;
  Index directions_;
  Index depth_;
  Index hidden_ = 0;
};

}  // namespace autodiff
