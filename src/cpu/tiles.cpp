#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/tiles.cpp"
#include <hwy/foreach_target.h>

#include "cpu/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

/// Where the kernel has got to in fetching the next panel, and the bytes that it moves at each
/// step.
struct Fetch {
  const char* at = nullptr;
  Index step = 0;
};

template <class T, int Rows, int Vectors>
using Sums = std::array<std::array<Vec<T>, Rows>, Vectors>;

/// The first lanes of some vectors, where masked stores are slow or missing.
template <bool Add, class T>
HWY_NOINLINE void store_lanes(const T* HWY_RESTRICT from, Index rows, Index used, T* to,
                              Index stride) {
  with_constant<Vec<T>::lanes>(used, [&](auto count) {
    for (Index row = 0; row < rows; ++row, from += Vec<T>::lanes, to += stride) {
      for (Index i = 0; i < count; ++i) to[i] = Add ? to[i] + from[i] : from[i];
    }
  });
}

template <bool Add, class T, int Rows, int Vectors>
HWY_INLINE void store_sums(const Sums<T, Rows, Vectors>& sums, T* c, Index stride, Index columns) {
  constexpr Index lanes = Vec<T>::lanes;
  constexpr Index last = (Vectors - 1) * lanes;
  const auto store = [&](auto at, Index row, Index v) HWY_ATTR {
    T* to = c + row * stride;
    at.store(to, Add ? at.load(to) + sums[v][row] : sums[v][row]);
  };
  const bool is_whole = columns == Vectors * lanes;
  HWY_UNROLL(8)
  for (Index row = 0; row < Rows; ++row) {
    HWY_UNROLL(3)
    for (Index v = 0; v < Vectors; ++v) {
      if (v + 1 < Vectors || is_whole) {
        store(Lanes<T, true>{v * lanes, lanes}, row, v);
      } else if constexpr (has_avx512) {
        store(Lanes<T, false>{last, columns - last}, row, v);
      }
    }
  }
  if (has_avx512 || is_whole) return;
  std::array<T, Rows * lanes> buffer;
  HWY_UNROLL(8)
  for (Index row = 0; row < Rows; ++row) sums[Vectors - 1][row].store(&buffer[row * lanes]);
  store_lanes<Add>(buffer.data(), Rows, columns - last, c + last, stride);
}

// Rows x Vectors sums stay in registers while the depth streams by: per step, Vectors loads and
// Rows broadcasts feed Rows * Vectors multiply-adds. Each sum is one chain in depth order, so a
// row's result does not depend on which other rows share its tile.
template <bool Fetches, class T, int Rows, int Vectors>
HWY_INLINE void add_products(const Tile<T>& tile, const T* a, const T* panel, Fetch& fetch,
                             Sums<T, Rows, Vectors>& sums) {
  for (Index k = tile.depth; k > 0; --k, a += tile.a_step, panel += tile.panel_step) {
    if constexpr (Fetches) {
      __builtin_prefetch(fetch.at, 0, 2);
      fetch.at += fetch.step;
    }
    std::array<Vec<T>, Vectors> weights;
    HWY_UNROLL(3)
    for (Index v = 0; v < Vectors; ++v) weights[v] = Vec<T>::load(panel + v * Vec<T>::lanes);
    HWY_UNROLL(8)
    for (Index row = 0; row < Rows; ++row) {
      const Vec<T> value = a[row * tile.a_stride];
      HWY_UNROLL(3)
      for (Index v = 0; v < Vectors; ++v) sums[v][row] = mul_add(value, weights[v], sums[v][row]);
    }
  }
}

template <class T, int Rows, int Vectors>
HWY_INLINE void multiply_tile(const Tile<T>& tile, const T* a, const T* panel, const T* bias, T* c,
                              Fetch& fetch) {
  constexpr Index lanes = Vec<T>::lanes;
  Sums<T, Rows, Vectors> sums{};  // Clang cannot inline into array's own constructor: no target
  if (Vectors == tile_vectors && fetch.step != 0) {
    add_products<true, T, Rows, Vectors>(tile, a, panel, fetch, sums);
  } else {
    add_products<false, T, Rows, Vectors>(tile, a, panel, fetch, sums);
  }
  if (bias != nullptr) {
    HWY_UNROLL(3)
    for (Index v = 0; v < Vectors; ++v) {
      const Index left = tile.columns - v * lanes;
      const Vec<T> offset = v + 1 < Vectors || left == lanes ? Vec<T>::load(bias + v * lanes)
                                                             : Vec<T>::load(bias + v * lanes, left);
      HWY_UNROLL(8)
      for (Index row = 0; row < Rows; ++row) sums[v][row] += offset;
    }
  }
  tile.c.add ? store_sums<true, T, Rows, Vectors>(sums, c, tile.c_stride, tile.columns)
             : store_sums<false, T, Rows, Vectors>(sums, c, tile.c_stride, tile.columns);
}

/// `count` tiles, one below the other, from that row on.
template <class T, int Rows, int Vectors>
HWY_NOINLINE void multiply_tiles(const Tile<T>& HWY_RESTRICT tile, Index first, Index count,
                                 Fetch& shared) {
  Fetch fetch = shared;
  const Repeat& repeat = tile.repeat;
  for (Index i = 0; i < repeat.count; ++i) {
    for (Index row = first; row < first + count * Rows; row += Rows) {
      multiply_tile<T, Rows, Vectors>(tile, tile.a + i * repeat.a + row * tile.a_stride,
                                      tile.panel + i * repeat.b,
                                      tile.bias != nullptr ? tile.bias + i * repeat.c : nullptr,
                                      tile.c.data + i * repeat.c + row * tile.c_stride, fetch);
    }
  }
  shared.at = fetch.at;
}

}  // namespace

template <class T>
void multiply_panel(const Tile<T>& tile, Index rows) {
  const Index vectors = ceil_div(tile.columns, Vec<T>::lanes);
  Fetch fetch;
  if (tile.next_panel != nullptr && rows > 0) {
    const Index share = tile.panel_step * Index{sizeof(T)} / ceil_div(rows, tile_rows);
    fetch = {reinterpret_cast<const char*>(tile.next_panel), std::min<Index>(64, share)};
  }
  Index row = 0;
  if (tile_rows < 8 && vectors == 1 && rows >= 8) {  // fewer sums would wait on their own additions
    multiply_tiles<T, 8, 1>(tile, 0, rows / 8, fetch);
    row = rows / 8 * 8;
  }
  while (row < rows) {
    // For the same reason, the last two tiles share what is left.
    const Index left = rows - row;
    const Index whole = left / tile_rows - (left % tile_rows == 0 ? 0 : 1);
    const Index height = whole > 0 ? tile_rows : left <= tile_rows ? left : (left + 1) / 2;
    const Index count = std::max<Index>(1, whole);
    with_constant<tile_rows>(height, [&](auto tall) {
      with_constant<tile_vectors>(vectors, [&](auto wide) {
        multiply_tiles<T, decltype(tall)::value, decltype(wide)::value>(tile, row, count, fetch);
      });
    });
    row += count * height;
  }
}

template void multiply_panel(const Tile<float>&, Index);
template void multiply_panel(const Tile<double>&, Index);

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
