#include "autodiff/core/create.hpp"
#include "core/derived.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/packed.cpp"
#include <hwy/foreach_target.h>

#include "ops/cpu/packed-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

template <class T>
struct Tile {
  const T* a;
  Index a_stride;
  const T* panel;
  Index depth;
  Index columns;
  const T* bias;
  Sink<T> c;
  Index c_stride;
};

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
HWY_NOINLINE void multiply_tile(const Tile<T>& operands) {
  constexpr Index lanes = Vec<T>::lanes;
  const Tile<T> tile = operands;  // a copy that the stores cannot alias
  std::array<std::array<Vec<T>, Rows>, Vectors> sums;
  const T* panel = tile.panel;
  for (Index k = 0; k < tile.depth; ++k, panel += Packed<T>::panel_width) {
    std::array<Vec<T>, Vectors> weights;
    HWY_UNROLL(3)
    for (Index v = 0; v < Vectors; ++v) weights[v] = Vec<T>::load(panel + v * lanes);
    HWY_UNROLL(8)
    for (Index row = 0; row < Rows; ++row) {
      const Vec<T> value = tile.a[row * tile.a_stride + k];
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

template <class T>
void multiply_tile(const Tile<T>& tile, Index rows) {
  with_constant<Packed<T>::tile_rows>(rows, [&](auto row_count) {
    with_constant<Packed<T>::panel_vectors>(
        ceil_div(tile.columns, Vec<T>::lanes), [&](auto vectors) {
          multiply_tile<T, decltype(row_count)::value, decltype(vectors)::value>(tile);
        });
  });
}

}  // namespace

template <class T>
Tensor Packed<T>::pack(Index depth, Index columns, Index step,
                       FunctionRef<const T*(Index)> column_start) {
  static constexpr T zero = 0;
  Tensor packed = empty({ceil_div(columns, panel_width), depth, panel_width}, dtype_of<T>);
  T* panels = output<T>(packed);
  parallel_for(packed.shape(0), row_grain(depth * panel_width), [&](Index begin, Index end) {
    for (Index panel = begin; panel < end; ++panel) {
      std::array<const T*, panel_width> starts;
      std::array<Index, panel_width> steps;
      for (Index i = 0; i < panel_width; ++i) {
        const Index column = panel * panel_width + i;
        const T* start = column < columns ? column_start(column) : nullptr;
        starts[i] = start != nullptr ? start : &zero;
        steps[i] = start != nullptr ? step : 0;
      }
      T* out = panels + panel * depth * panel_width;
      for (Index k = 0; k < depth; ++k) {
        for (Index i = 0; i < panel_width; ++i) *out++ = starts[i][k * steps[i]];
      }
    }
  });
  return packed;
}

template <class T>
Packed<T> Packed<T>::transpose_of(const Tensor& weight) {
  static char key;
  const Index depth = weight.shape(1);
  const Index columns = weight.shape(0);
  const auto row = [&](Index number) { return input<T>(weight) + number * depth; };
  return {derived(weight, &key, [&] { return pack(depth, columns, 1, row); }), depth, columns};
}

template <class T>
Packed<T> Packed<T>::of(const Tensor& weight) {
  static char key;
  const Index depth = weight.shape(0);
  const Index columns = weight.shape(1);
  const auto column = [&](Index number) { return input<T>(weight) + number; };
  return {derived(weight, &key, [&] { return pack(depth, columns, columns, column); }), depth,
          columns};
}

template <class T>
void Packed<T>::multiply(const T* a, Index a_stride, Index rows, const T* bias, Sink<T> c,
                         Index c_stride) const {
  const T* panel = input<T>(panels);
  for (Index column = 0; column < columns; column += panel_width, panel += depth * panel_width) {
    // Tiles of nearly equal height: a last tile of one row would wait on its own additions.
    for (Index row = 0, tiles = ceil_div(rows, tile_rows); tiles > 0; --tiles) {
      const Index height = ceil_div(rows - row, tiles);
      multiply_tile<T>(
          {a + row * a_stride, a_stride, panel, depth, std::min(panel_width, columns - column),
           bias != nullptr ? bias + column : nullptr, c + (row * c_stride + column), c_stride},
          height);
      row += height;
    }
  }
}

template <class T>
void Packed<T>::multiply_all(const T* a, Index rows, const T* bias, Sink<T> c) const {
  const Index grain = round_up(row_grain(depth * columns / 64), block_rows);
  parallel_for(rows, grain, [&](Index begin, Index end) {
    multiply(a + begin * depth, depth, end - begin, bias, c + begin * columns, columns);
  });
}

template struct Packed<float>;
template struct Packed<double>;

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
