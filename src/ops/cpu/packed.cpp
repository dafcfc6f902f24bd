#include <cstring>

#include "autodiff/core/create.hpp"
#include "autodiff/core/runtime.hpp"
#include "core/derived.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/packed.cpp"
#include <hwy/foreach_target.h>

#include "ops/cpu/packed-inl.hpp"
#include "ops/cpu/transpose-inl.hpp"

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

  HWY_INLINE void move_down(Index rows) {
    a += rows * a_stride;
    c.data += rows * c_stride;
  }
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
HWY_INLINE void multiply_tile(const Tile<T>& tile) {
  constexpr Index lanes = Vec<T>::lanes;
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

/// `count` tiles, one below the other.
template <class T, int Rows, int Vectors>
HWY_NOINLINE void multiply_tiles(const Tile<T>& first, Index count) {
  Tile<T> tile = first;  // a copy that the stores cannot alias
  for (; count > 0; --count, tile.move_down(Rows)) multiply_tile<T, Rows, Vectors>(tile);
}

/// One panel, for any number of rows.
template <class T>
void multiply_panel(Tile<T> tile, Index rows) {
  constexpr Index tile_rows = Packed<T>::tile_rows;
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
        with_constant<Packed<T>::panel_vectors>(vectors, [&](auto wide) {
          multiply_tiles<T, decltype(tall)::value, decltype(wide)::value>(tile, count);
        });
      });
    }
    rows -= count * height;
    tile.move_down(count * height);
  }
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

/// A rectangle of the sums in `sum_outer_products`.
template <class T>
struct Share {
  const T* left;
  Index left_stride;
  Index rows;
  Index count;
  FunctionRef<const T*(Index)> right;
  Index first_column;
  Index columns;
  Sink<T> sums;
  Index sums_stride;
};

// The right factor is packed a block of rows at a time, and the left a strip of that block's
// columns at a time: in place, their stride would crowd them into a few sets of the cache.
template <class T>
void add_up_share(const Share<T> share) {
  constexpr Index block = 128;
  constexpr Index width = Packed<T>::panel_width;
  constexpr Index strip_width = 64 / sizeof(T);
  alignas(64) std::array<T, block * strip_width> strip;
  Tensor scratch = empty({ceil_div(share.columns, width), block, width}, dtype_of<T>);
  T* const packed = output<T>(scratch);
  Sink<T> sink = share.sums;
  for (Index first = 0; first == 0 || first < share.count; first += block, sink.add = true) {
    const Index used = std::min(block, share.count - first);
    for (Index k = 0; k < used; ++k) {
      const T* from = share.right(first + k) + share.first_column;
      for (Index column = 0; column < share.columns; column += width) {
        T* to = packed + column * block + k * width;
        for_lanes<T>(std::min(width, share.columns - column),
                     [&](auto at) { at.load(from + column).store(to + at.index); });
      }
    }
    for (Index row = 0; row < share.rows; row += strip_width) {
      const Index rows = std::min(strip_width, share.rows - row);
      for (Index k = 0; k < used; ++k) {
        const T* from = share.left + (first + k) * share.left_stride + row;
        prefetch(from + rows, 1);
        rows == strip_width ? std::memcpy(&strip[k * strip_width], from, sizeof(T) * strip_width)
                            : std::memcpy(&strip[k * strip_width], from, sizeof(T) * rows);
      }
      for (Index column = 0; column < share.columns; column += width) {
        multiply_panel<T>({strip.data(), 1, strip_width, packed + column * block, used,
                           std::min(width, share.columns - column), nullptr,
                           sink + (row * share.sums_stride + column), share.sums_stride},
                          rows);
      }
    }
  }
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
      prefetch(rows[i], depth);
    }
    transpose([&](Index i) { return rows[i]; }, used, depth, panel, panel_width);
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
    multiply_panel<T>({a, a_stride, 1, panel, depth, std::min(panel_width, columns - column),
                       bias != nullptr ? bias + column : nullptr, c + column, c_stride},
                      rows);
  }
}

template <class T>
void Packed<T>::multiply_all(const T* a, Index rows, const T* bias, Sink<T> c) const {
  const Index grain = round_up(row_grain(depth * columns / 64), block_rows);
  parallel_for(rows, even_block(rows, grain), [&](Index begin, Index end) {
    multiply(a + begin * depth, depth, end - begin, bias, c + begin * columns, columns);
  });
}

template <class T>
void Packed<T>::sum_outer_products(const T* left, Index height, Index count, Index width,
                                   FunctionRef<const T*(Index)> right, Sink<T> sums) {
  if (height == 0 || width == 0) return;
  // A sum's order does not depend on its share, so the shares may suit the threads. Each packs its
  // columns of the right factor, so it needs enough rows to pay for that.
  const Index team = count * height * width > 64 * element_grain ? threads() : 1;
  Index down = std::clamp<Index>(height / 24, 1, team);
  while (team % down != 0) --down;
  const Index rows = round_up(ceil_div(height, down), tile_rows);
  const Index columns = round_up(ceil_div(width, team / down), panel_width);
  const Index across = ceil_div(width, columns);
  run_tasks(ceil_div(height, rows) * across, [&](Index task) {
    const Index row = task / across * rows;
    const Index column = task % across * columns;
    add_up_share<T>({left + row, height, std::min(rows, height - row), count, right, column,
                     std::min(columns, width - column), sums + (row * width + column), width});
  });
}

template struct Packed<float>;
template struct Packed<double>;

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
