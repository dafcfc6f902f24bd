#include "cpu/tiling.hpp"

#include <cmath>

#include "core/parallel.hpp"

namespace autodiff::strided {
namespace {

/// Cuts an axis into near-equal parts of at most `most`, in whole vectors where those are long.
Index extent_of(Index size, Index most) {
  if (size <= most) return size;
  const Index unit = most >= 32 ? 16 : most >= 8 ? 4 : 1;
  return round_up(ceil_div(size, ceil_div(size, most / unit * unit)), unit);
}

}  // namespace

Tiling::Tiling(const Shape& shape, std::span<const Strides* const> strides)
    : operands(static_cast<int>(strides.size())) {
  for (int i = 0; i < operands; ++i) offsets[i] = strides[i]->offset;
  for (int number = 0; number < shape.rank(); ++number) {
    const Index size = shape.begin()[number];
    if (size == 1) continue;
    bool continues = rank > 0;
    for (int i = 0; i < operands && continues; ++i) {
      continues = all_axes[rank - 1].steps[i] == size * strides[i]->steps[number];
    }
    if (!continues) all_axes[rank++].size = 1;
    Axis& axis = all_axes[rank - 1];
    axis.size *= size;
    for (int i = 0; i < operands; ++i) axis.steps[i] = strides[i]->steps[number];
    axis.folded = axis.steps[operands - 1] == 0;
  }
}

int Tiling::transposed_operand() const {
  for (int i = 0; i < operands; ++i) {
    Index inner = 0;
    for (int axis = rank - 1; axis >= 0; --axis) {
      const Index step = std::abs(all_axes[axis].steps[i]);
      if (step == 0) continue;
      if (step < inner) return i;
      inner = step;
    }
  }
  return -1;
}

void Tiling::cut(Index capacity) {
  const std::span own(all_axes.data(), rank);
  for (Axis& axis : own) axis.extent = 1;
  Index count = 1;
  // Lets the tile reach along an axis, and says whether it then has all of it.
  const auto grow = [&](Axis& axis, Index limit) {
    if (axis.extent > 1) count /= axis.extent;
    const bool fits = axis.size * count <= limit;
    axis.extent = fits ? axis.size : std::max(axis.extent, extent_of(axis.size, limit / count));
    count *= axis.extent;
    return fits;
  };

  if (const int operand = transposed_operand(); operand >= 0) {
    const auto side = static_cast<Index>(std::sqrt(static_cast<double>(capacity)));
    for (Axis* nearest = nullptr; nearest == nullptr || grow(*nearest, side);) {
      nearest = nullptr;
      for (Axis& axis : own) {
        const Index step = std::abs(axis.steps[operand]);
        if (step == 0 || axis.extent > 1) continue;
        if (nearest == nullptr || step < std::abs(nearest->steps[operand])) nearest = &axis;
      }
      if (nearest == nullptr) break;
    }
  }
  for (int axis = rank - 1; axis >= 0 && grow(own[axis], capacity);) --axis;

  for (Axis& axis : own) {
    axis.tiles = axis.extent == axis.size ? 1 : ceil_div(axis.size, axis.extent);
    axis.form_bit = axis.tiles * axis.extent == axis.size ? 0 : forms;
    forms += axis.form_bit;
    (axis.folded ? tiles_per_group : groups) *= axis.tiles;
  }
}

Cursor::Cursor(const Tiling& tiling, Index tile) : operands_(tiling.operands) {
  std::copy_n(tiling.offsets.begin(), operands_, offsets.begin());
  for (const bool folded : {true, false}) {
    for (int number = tiling.rank - 1; number >= 0; --number) {
      const Tiling::Axis& axis = tiling.all_axes[number];
      if (axis.tiles == 1 || axis.folded != folded) continue;
      axes_[loops_] = &axis;
      positions_[loops_] = tile % axis.tiles;
      tile /= axis.tiles;
      move(loops_, positions_[loops_]);
      ++loops_;
    }
  }
}

}  // namespace autodiff::strided
