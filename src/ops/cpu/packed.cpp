#include "autodiff/core/create.hpp"
#include "autodiff/core/runtime.hpp"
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
  Index a_step;  // from one depth to the next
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
  const T* a = tile.a;
  for (Index k = 0; k < tile.depth; ++k, a += tile.a_step, panel += Packed<T>::panel_width) {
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

template <class T>
void multiply_tile(const Tile<T>& tile, Index rows) {
  with_constant<Packed<T>::tile_rows>(rows, [&](auto row_count) {
    with_constant<Packed<T>::panel_vectors>(
        ceil_div(tile.columns, Vec<T>::lanes), [&](auto vectors) {
          multiply_tile<T, decltype(row_count)::value, decltype(vectors)::value>(tile);
        });
  });
}

// `fill(first, used, panel)` writes the `used` columns from `first` on into a panel.
template <class T, class Fill>
Packed<T> pack(const Tensor& source, const void* key, Index depth, Index columns,
               const Fill& fill) {
  constexpr Index width = Packed<T>::panel_width;
  const auto make = [&] {
    Tensor packed = empty({ceil_div(columns, width), depth, width}, dtype_of<T>);
    T* panels = output<T>(packed);
    parallel_for(packed.shape(0), row_grain(depth * width), [&](Index begin, Index end) {
      for (Index first = begin * width; first < end * width; first += width) {
        T* panel = panels + first * depth;
        if (columns - first < width) std::fill_n(panel, depth * width, T{0});
        fill(first, std::min(width, columns - first), panel);
      }
    });
    return packed;
  };
  return {derived(source, key, make), depth, columns};
}

}  // namespace

template <class T>
Packed<T> Packed<T>::from_columns(const Tensor& source, const void* key, Index depth, Index columns,
                                  FunctionRef<Index(Index)> source_row) {
  const auto fill = [&](Index first, Index used, T* panel) {
    // After an optimizer step the weights are out of cache, and the processor cannot follow this
    // many streams by itself.
    std::array<const T*, panel_width> rows{};
    for (Index i = 0; i < used; ++i) {
      rows[i] = input<T>(source) + source_row(first + i) * depth;
      for (Index k = 0; k < depth; k += 64 / sizeof(T)) __builtin_prefetch(rows[i] + k, 0, 2);
    }
    for (Index k = 0; k < depth; ++k, panel += panel_width) {
      for (Index i = 0; i < used; ++i) panel[i] = rows[i][k];
    }
  };
  return pack<T>(source, key, depth, columns, fill);
}

template <class T>
Packed<T> Packed<T>::transpose_of(const Tensor& weight) {
  static char key;
  return from_columns(weight, &key, weight.shape(1), weight.shape(0),
                      [](Index row) { return row; });
}

template <class T>
Packed<T> Packed<T>::of(const Tensor& weight) {
  static char key;
  const Index depth = weight.shape(0);
  const Index columns = weight.shape(1);
  return pack<T>(weight, &key, depth, columns, [&](Index first, Index used, T* panel) {
    const T* row = input<T>(weight) + first;
    for (Index k = 0; k < depth; ++k, row += columns, panel += panel_width) {
      put_row<T>({panel, Write::overwrite}, row, used);
    }
  });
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
          {a + row * a_stride, a_stride, 1, panel, depth, std::min(panel_width, columns - column),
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

// The right factor is packed a block of rows at a time. The left is read where it lies, transposed:
// a tile's values for one depth are neighbours, so it needs no packing.
template <class T>
void Packed<T>::sum_outer_products(const T* left, Index height, Index count, Index width,
                                   FunctionRef<const T*(Index)> right, Sink<T> sums) {
  constexpr Index block = 128;
  // Every share packs all of the right factor, and a sum's order does not depend on its share.
  const Index share = round_up(std::max<Index>(64, ceil_div(height, threads())), 16);
  parallel_for(height, share, [&](Index begin, Index end) {
    Tensor scratch = zeros({ceil_div(width, panel_width), block, panel_width}, dtype_of<T>);
    T* const packed = output<T>(scratch);
    Sink<T> sink = sums;
    for (Index first = 0; first == 0 || first < count; first += block, sink.add = true) {
      const Index used = std::min(block, count - first);
      for (Index k = 0; k < used; ++k) {
        const T* from = right(first + k);
        for (Index column = 0; column < width; column += panel_width) {
          put_row<T>({packed + column * block + k * panel_width, Write::overwrite}, from + column,
                     std::min(panel_width, width - column));
        }
      }
      for (Index row = begin; row < end; row += tile_rows) {
        const T* a = left + first * height + row;
        if (row % 16 == 0 && row + 16 < end) {
          for (Index k = 0; k < used; ++k) __builtin_prefetch(a + k * height + 16, 0, 2);
        }
        for (Index column = 0; column < width; column += panel_width) {
          multiply_tile<T>(
              {a, 1, height, packed + column * block, used, std::min(panel_width, width - column),
               nullptr, sink + (row * width + column), width},
              std::min(tile_rows, end - row));
        }
      }
    }
  });
}

template struct Packed<float>;
template struct Packed<double>;

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
