#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/tiles.cpp"
#include <hwy/foreach_target.h>

#include "cpu/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

template <class T, std::size_t Rows, class At>
HWY_INLINE void store_column(const Tile<T>& tile, At at, const std::array<Vec<T>, Rows>& sums) {
  const Vec<T> bias = tile.bias != nullptr ? at.load(tile.bias) : Vec<T>();
  HWY_UNROLL(8)
  for (Index row = 0; row < Index{Rows}; ++row)
    at.store(tile.c + row * tile.c_stride, sums[row] + bias);
}

// Rows x Vectors sums stay in registers while the depth streams by: per step, Vectors loads and
// Rows broadcasts feed Rows * Vectors multiply-adds. Each sum is one chain in depth order, so a
// row's result does not depend on which other rows share its tile.
template <class T, int Rows, int Vectors>
HWY_INLINE void multiply_tile(const Tile<T>& tile) {
  constexpr Index lanes = Vec<T>::lanes;
  std::array<std::array<Vec<T>, Rows>, Vectors> sums;
  const T* panel = tile.panel;
  const T* a = tile.a;
  for (Index k = 0; k < tile.depth; ++k, a += tile.a_step, panel += tile.panel_step) {
    std::array<Vec<T>, Vectors> weights;
    HWY_UNROLL(3)
    for (Index v = 0; v < Vectors; ++v) weights[v] = Vec<T>::load(panel + v * lanes);
    HWY_UNROLL(8)
    for (Index row = 0; row < Rows; ++row) {
      const Vec<T> value = a[row * tile.a_stride];
      HWY_UNROLL(3)
      for (Index v = 0; v < Vectors; ++v) sums[v][row] = mul_add(value, weights[v], sums[v][row]);
    }
  }
  HWY_UNROLL(3)
  for (Index v = 0; v < Vectors; ++v) {
    if (const Index left = tile.columns - v * lanes; v + 1 < Vectors || left >= lanes) {
      store_column(tile, Lanes<T, true>{v * lanes, lanes}, sums[v]);
    } else {
      store_column(tile, Lanes<T, false>{v * lanes, left}, sums[v]);
    }
  }
}

/// `count` tiles, one below the other.
template <class T, int Rows, int Vectors>
HWY_NOINLINE void multiply_tiles(const Tile<T>& first, Index count) {
  Tile<T> tile = first;  // a copy that the stores cannot alias
  for (; count > 0; --count, tile.move_down(Rows)) multiply_tile<T, Rows, Vectors>(tile);
}

}  // namespace

template <class T>
void multiply_panel(Tile<T> tile, Index rows) {
  const Index vectors = ceil_div(tile.columns, Vec<T>::lanes);
  while (rows > 0) {
    // The last two tiles share what is left: one of a single row would wait on its own additions.
    Index height = rows <= tile_rows ? rows : std::min(tile_rows, (rows + 1) / 2);
    Index count = rows % height == 0 ? rows / height : std::max<Index>(1, rows / height - 1);
    if (vectors == 1 && rows >= 8) {  // likewise a narrow one
      height = 8;
      count = rows / height;
      multiply_tiles<T, 8, 1>(tile, count);
    } else {
      with_constant<tile_rows>(height, [&](auto tall) {
        with_constant<tile_vectors>(vectors, [&](auto wide) {
          multiply_tiles<T, decltype(tall)::value, decltype(wide)::value>(tile, count);
        });
      });
    }
    rows -= count * height;
    tile.move_down(count * height);
  }
}

template void multiply_panel(Tile<float>, Index);
template void multiply_panel(Tile<double>, Index);

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
