#pragma once

// The geometry of a strided loop: its axes merged, cut into tiles that fit in cache, and the order
// in which the tiles are visited.
//
// A tile is normally whole inner axes and a part of the next, so (1000000, 3) has tiles of
// (336, 3). If an operand is contiguous along another axis than the last, the tile reaches along
// that axis too, so that it uses whole cache lines of every operand.

#include <span>

#include "kernels/strides.hpp"

namespace autodiff::strided {

inline constexpr int max_operands = 12;

/// A number for each operand: the inputs, and then the outputs.
using PerOperand = std::array<Index, max_operands>;

/// At most two axes end in a tile that is cut short, so tiles have up to four forms. A form's
/// number has a bit for each of those axes.
inline constexpr int max_forms = 4;

struct Tiling {
  struct Axis {
    Index size;
    Index extent;  // of a whole tile
    Index tiles;
    int form_bit;  // 0 if all its tiles are whole
    bool folded;   // the last operand stands still on it
    PerOperand steps;

    [[nodiscard]] Index extent_in(int form) const {
      return (form & form_bit) != 0 ? size - (tiles - 1) * extent : extent;
    }
  };

  /// Merges the axes of a shape that is not empty, for operands with these strides.
  Tiling(const Shape& shape, std::span<const Strides* const> strides);

  /// Whether some operand is contiguous along another axis than the last.
  [[nodiscard]] bool transposes() const { return transposed_operand() >= 0; }

  /// Chooses tiles of at most `capacity` elements.
  void cut(Index capacity);

  [[nodiscard]] std::span<const Axis> axes() const {
    return {all_axes.data(), all_axes.data() + rank};
  }

  int operands;
  int rank = 0;
  std::array<Axis, Shape::max_rank> all_axes;
  PerOperand offsets;
  int forms = 1;

  /// The tiles that fold into the same results are a group, and follow each other.
  Index groups = 1;
  Index tiles_per_group = 1;

 private:
  [[nodiscard]] int transposed_operand() const;
};

/// A tile, and the way to the next one.
class Cursor {
 public:
  Cursor(const Tiling& tiling, Index tile);

  void advance() {
    for (int loop = 0; loop < loops_; ++loop) {
      const bool wraps = ++positions_[loop] == axes_[loop]->tiles;
      if (wraps) positions_[loop] = 0;
      move(loop, wraps ? 1 - axes_[loop]->tiles : 1);
      if (!wraps) return;
    }
  }

  /// The axis along which `advance` moves, and how many tiles it has from this one on. There must
  /// be several tiles.
  [[nodiscard]] const Tiling::Axis& fastest_axis() const { return *axes_[0]; }
  [[nodiscard]] Index tiles_left() const { return axes_[0]->tiles - positions_[0]; }

  PerOperand offsets;  // of the tile's first element
  int form = 0;

 private:
  void move(int loop, Index tiles) {
    const Tiling::Axis& axis = *axes_[loop];
    for (int i = 0; i < operands_; ++i) offsets[i] += tiles * axis.extent * axis.steps[i];
    form = positions_[loop] + 1 == axis.tiles ? form | axis.form_bit : form & ~axis.form_bit;
  }

  int operands_;
  int loops_ = 0;
  std::array<const Tiling::Axis*, Shape::max_rank> axes_;  // those of several tiles, fastest first
  PerAxis positions_;
};

}  // namespace autodiff::strided
