#pragma once

#include <array>
#include <span>
#include <vector>

#include "autodiff/ops/recurrent.hpp"
#include "ops/recurrent_stack.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {

inline constexpr std::array all_cells{Cell::rnn_relu, Cell::rnn_tanh, Cell::lstm, Cell::gru};

struct StackSizes {
  Index input = 2;
  Index hidden = 2;
  Index depth = 1;
  Index directions = 1;
};

/// Four tensors for each layer and direction, in the order of CellWeights.
inline std::vector<Var> draw_weights(Draw& draw, Cell cell, const StackSizes& sizes) {
  const Index rows = gate_count(cell) * sizes.hidden;
  const double deviation = 0.8 / std::sqrt(static_cast<double>(sizes.hidden));
  std::vector<Var> all;
  for (Index i = 0; i < sizes.depth * sizes.directions; ++i) {
    const Index width = i < sizes.directions ? sizes.input : sizes.directions * sizes.hidden;
    all.insert(all.end(), {draw({rows, width}, deviation), draw({rows, sizes.hidden}, deviation),
                           draw({rows}, 0.5), draw({rows}, 0.5)});
  }
  return all;
}

inline std::vector<CellWeights<Var>> in_sets(std::span<const Var> all) {
  std::vector<CellWeights<Var>> sets;
  for (std::size_t i = 0; i < all.size(); i += 4) {
    sets.push_back({all[i], all[i + 1], all[i + 2], all[i + 3]});
  }
  return sets;
}

}  // namespace autodiff::test
