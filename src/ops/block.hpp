#pragma once

// Copying a strided view out of a tensor, and its transpose. Slices, transposes, flips, diagonals,
// tiling, broadcasting and padding are all this pair.

#include "autodiff/tape/op.hpp"
#include "kernels/strides.hpp"

namespace autodiff {

/// Some of a tensor's elements, as an array of their own. A step may be negative, or 0 to repeat an
/// element; otherwise no element occurs twice.
struct Block {
  Shape shape;
  Strides strides;
};

Tensor copy_out(const Tensor& x, const Block& block);

/// Puts `part` into that block of a prepared destination, whose other elements count as zeros if it
/// is overwritten. Repeats are summed.
void copy_in(const Tensor& part, const Block& block, Into whole);

/// The op behind `gather_block`. An op that works out its block and layout in forward derives from
/// it.
struct GatherBlock {
  static constexpr auto rule = Rule::linear;
  Block block;

  void backprop(Backward& call, const Tensor& dy) const;
  void adjoint(Adjoints& call, const Var& dy) const;
};

/// A copy of the block, under an op's `name`. With `same_rows` it keeps x's layout.
Var gather_block(std::string_view name, const Var& x, const Block& block, bool same_rows);

/// Zeros of that shape, with x in the block.
Var scatter_block(std::string_view name, const Var& x, const Block& block, const Shape& shape,
                  bool same_rows);

}  // namespace autodiff
