#pragma once

// Sinusoidal position encoding.

#include "autodiff/kernels/position.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// x (N, D) plus the sinusoidal encoding of each row's position in its own sequence.
Var add_positions(const Var& x, const PositionOptions& options = {});

/// The kernels of the position encoding, in `Ops`. The gradient of x is dy itself.
struct PositionOps {
  /// The encoding of positions 0 to rows - 1. For an even column j, row p holds sin(a) there and
  /// cos(a) in the next, with a = p / period^(2j / width): Thinc's exponent, which is twice that of
  /// the Transformer paper. An odd width repeats the last sine.
  static Tensor position_encode(Index rows, Index width, double period = 10000,
                                DType dtype = DType::f32, Device device = {});

  /// The same for a ragged batch: positions start again in each sequence.
  static Tensor position_encode(const Layout& layout, Index width, double period = 10000,
                                DType dtype = DType::f32, Device device = {});

  static Tensor add_positions(const Tensor& x, const PositionOptions& options = {},
                              const Layout& layout = {});
};

}  // namespace autodiff
