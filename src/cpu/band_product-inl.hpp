// Products of small blocks, straight from where they lie, that may keep to a band of the left
// factor. What lies outside the band is skipped rather than multiplied by zero, so a NaN in the
// right factor reaches only the rows that use it.

#include "cpu/tiles-inl.hpp"
#include "cpu/transpose-inl.hpp"

#if defined(AUTODIFF_BAND_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_BAND_PRODUCT_INL
#undef AUTODIFF_BAND_PRODUCT_INL
#else
#define AUTODIFF_BAND_PRODUCT_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// A matrix inside another: element (r, c) is data[r * stride + c * step].
template <class T>
struct Block {
  T* data;
  Index rows;
  Index columns;
  Index stride;
  Index step = 1;

  [[nodiscard]] T* row(Index number) const { return data + number * stride; }
  [[nodiscard]] Block transposed() const { return {data, columns, rows, step, stride}; }

  /// Up to `count` rows from `first`.
  [[nodiscard]] Block slice(Index first, Index count) const {
    return {row(first), std::min(count, rows - first), columns, stride, step};
  }

  operator Block<const T>() const requires(!std::is_const_v<T>) {
    return {data, rows, columns, stride, step};
  }
};

/// The elements (r, k) for which lowest <= k - r <= highest.
struct Band {
  static constexpr Index unbounded = Index{1} << 40;
  Index lowest = -unbounded;
  Index highest = unbounded;

  [[nodiscard]] Band transposed() const { return {-highest, -lowest}; }
};

template <class T>
struct BandTile {
  Block<const T> a;
  Band band;
  const T* b;
  Index b_stride;
  Sink<T> c;
  Index c_stride;
  Index columns;
};

template <class T, int Rows, int Vectors>
using TileSums = std::array<std::array<Vec<T>, Rows>, Vectors>;

/// Adds the products at depth k. On an edge, some rows lie outside the band.
template <bool IsEdge, class T, int Rows, int Vectors>
HWY_INLINE void add_depth(const BandTile<T>& tile, Index k, TileSums<T, Rows, Vectors>& sums) {
  std::array<Vec<T>, Vectors> b;
  HWY_UNROLL(3)
  for (Index v = 0; v < Vectors; ++v) {
    b[v] = Vec<T>::load(tile.b + k * tile.b_stride + v * Vec<T>::lanes);
  }
  HWY_UNROLL(6)
  for (Index row = 0; row < Rows; ++row) {
    if (IsEdge && (k - row < tile.band.lowest || k - row > tile.band.highest)) continue;
    const Vec<T> value = tile.a.row(row)[k * tile.a.step];
    HWY_UNROLL(3)
    for (Index v = 0; v < Vectors; ++v) sums[v][row] = mul_add(value, b[v], sums[v][row]);
  }
}

// The sums stay in registers: first over the depth that all rows share, then over the band's two
// ragged edges. The loops are unrolled by pragma, because with lambdas GCC keeps the sums in
// memory.
template <class T, int Rows, int Vectors>
HWY_NOINLINE void multiply_band_tile(const BandTile<T>& operands) {
  constexpr Index lanes = Vec<T>::lanes;
  const BandTile<T> tile = operands;  // a copy that the stores cannot alias
  const Band band = tile.band;
  const auto within = [depth = tile.a.columns](Index k) { return std::clamp<Index>(k, 0, depth); };
  const Index shared_begin = within(band.lowest + Rows - 1);
  const Index shared_end = std::max(shared_begin, within(band.highest + 1));
  TileSums<T, Rows, Vectors> sums{};
  for (Index k = shared_begin; k < shared_end; ++k)
    add_depth<false, T, Rows, Vectors>(tile, k, sums);
  for (Index k = within(band.lowest), end = within(band.highest + Rows); k < end; ++k) {
    if (k == shared_begin) k = shared_end;
    if (k < end) add_depth<true, T, Rows, Vectors>(tile, k, sums);
  }
  HWY_UNROLL(3)
  for (Index v = 0; v < Vectors; ++v) {
    const Index left = tile.columns - v * lanes;
    HWY_UNROLL(6)
    for (Index row = 0; row < Rows; ++row) {
      const Sink<T> c = tile.c + row * tile.c_stride;
      if (v + 1 < Vectors || left >= lanes) {
        Lanes<T, true>{v * lanes, lanes}.store(c, sums[v][row]);
      } else {
        Lanes<T, false>{v * lanes, left}.store(c, sums[v][row]);
      }
    }
  }
}

/// c = a b, over a's band only. b and c have step 1, and b's rows are padded to whole vectors.
template <class T>
void band_product(Block<const T> a, Band band, Block<const T> b, Block<T> c, Write write) {
  constexpr Index lanes = Vec<T>::lanes;
  constexpr Index max_rows = vector_registers == 32 ? 6 : 4;
  const bool is_whole = band.lowest <= 1 - a.rows && band.highest >= a.columns - 1;
  // A narrow last tile would wait on its own additions, so the last two share what is left.
  const auto piece = [](Index left, Index most) {
    return left <= most ? left : std::min(most, (left + 1) / 2);
  };
  for (Index column = 0, vectors = 0; column < c.columns; column += vectors * lanes) {
    vectors = piece(ceil_div(c.columns - column, lanes), tile_vectors);
    if (is_whole) {
      multiply_panel<T>({a.data,
                         a.stride,
                         a.step,
                         b.data + column,
                         b.stride,
                         a.columns,
                         std::min(vectors * lanes, c.columns - column),
                         nullptr,
                         {c.data + column, write},
                         c.stride},
                        c.rows);
      continue;
    }
    for (Index row = 0, rows = 0; row < c.rows; row += rows) {
      rows = piece(c.rows - row, max_rows);
      const BandTile<T> tile{a.slice(row, rows),
                             {band.lowest + row, band.highest + row},
                             b.data + column,
                             b.stride,
                             {c.row(row) + column, write},
                             c.stride,
                             c.columns - column};
      with_constant<max_rows>(rows, [&](auto height) {
        with_constant<tile_vectors>(vectors, [&](auto width) {
          multiply_band_tile<T, decltype(height)::value, decltype(width)::value>(tile);
        });
      });
    }
  }
}

/// `source` with contiguous rows of whole vectors: itself, or a copy in `buffer` padded by zeros.
/// Its rows or its columns must be contiguous.
template <class T>
Block<const T> pad_rows(const Block<const T> source, T* buffer) {
  const Block<T> copy{buffer, source.rows, source.columns, round_up(source.columns, Vec<T>::lanes)};
  if (source.step == 1 && source.columns == copy.stride) return source;
  if (source.step == 1) {
    for (Index row = 0; row < source.rows; ++row) {
      for_lanes<T>(source.columns,
                   [&](auto at) { at.load(source.row(row)).store(copy.row(row) + at.index); });
    }
    return copy;
  }
  for (Index row = 0; source.columns < copy.stride && row < source.rows; ++row) {
    Vec<T>().store(copy.row(row + 1) - Vec<T>::lanes);
  }
  transpose([&](Index column) { return source.data + column * source.step; }, source.columns,
            source.rows, buffer, copy.stride);
  return copy;
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
