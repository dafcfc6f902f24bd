// Products of small blocks, straight from where they lie, that may keep to a band of the left
// factor. What lies outside the band is skipped rather than multiplied by zero, so a NaN in the
// right factor reaches only the rows that use it.

#include "ops/cpu/packed-inl.hpp"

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

// Rows x Vectors sums stay in registers: first over the depth that all rows share, then over the
// band's two ragged edges.
template <class T, int Rows, int Vectors>
HWY_NOINLINE void multiply_band_tile(const BandTile<T>& tile) {
  constexpr Index lanes = Vec<T>::lanes;
  const Block<const T> a = tile.a;
  const Band band = tile.band;
  std::array<std::array<Vec<T>, Vectors>, Rows> sums;
  const auto add_step = [&](Index k, auto is_edge) __attribute__((always_inline)) {
    std::array<Vec<T>, Vectors> b;
    unroll<Vectors>([&](int v) { b[v] = Vec<T>::load(tile.b + k * tile.b_stride + v * lanes); });
    unroll<Rows>([&](int row) {
      if (is_edge && (k - row < band.lowest || k - row > band.highest)) return;
      const Vec<T> value = a.row(row)[k * a.step];
      unroll<Vectors>([&](int v) { sums[row][v] = mul_add(value, b[v], sums[row][v]); });
    });
  };
  const auto within = [&](Index k) { return std::clamp<Index>(k, 0, a.columns); };
  const Index shared_begin = within(band.lowest + Rows - 1);
  const Index shared_end = std::max(shared_begin, within(band.highest + 1));
  for (Index k = shared_begin; k < shared_end; ++k) add_step(k, std::false_type());
  for (Index k = within(band.lowest), end = within(band.highest + Rows); k < end; ++k) {
    if (k == shared_begin) k = shared_end;
    if (k < end) add_step(k, std::true_type());
  }
  const Sink<T> c = tile.c;
  const Index c_stride = tile.c_stride;
  const auto store = [&](int v, auto at) {
    unroll<Rows>([&](int row) { at.store(c + row * c_stride, sums[row][v]); });
  };
  unroll<Vectors>([&](int v) {
    const Index left = tile.columns - v * lanes;
    if (v + 1 < Vectors || left >= lanes) return store(v, Lanes<T, true>{v * lanes, lanes});
    store(v, Lanes<T, false>{v * lanes, left});
  });
}

/// c = a b, over a's band only. b and c have step 1, and b's rows are padded to whole vectors.
template <class T>
void band_product(Block<const T> a, Band band, Block<const T> b, Block<T> c, Write write) {
  constexpr Index lanes = Vec<T>::lanes;
  constexpr Index max_rows = vector_registers == 32 ? 6 : 4;
  constexpr Index max_vectors = Packed<T>::panel_vectors;
  // A narrow last tile would wait on its own additions, so the last two share what is left.
  const auto piece = [](Index left, Index most) {
    return left <= most ? left : std::min(most, (left + 1) / 2);
  };
  for (Index column = 0, vectors = 0; column < c.columns; column += vectors * lanes) {
    vectors = piece(ceil_div(c.columns - column, lanes), max_vectors);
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
        with_constant<max_vectors>(vectors, [&](auto width) {
          multiply_band_tile<T, decltype(height)::value, decltype(width)::value>(tile);
        });
      });
    }
  }
}

/// A copy of `source` in `buffer`, with rows padded by zeros to whole vectors.
template <class T>
Block<const T> pad_rows(Block<const T> source, T* buffer) {
  const Block<T> copy{buffer, source.rows, source.columns, round_up(source.columns, Vec<T>::lanes)};
  for (Index row = 0; row < source.rows; ++row) {
    const T* from = source.row(row);
    T* to = copy.row(row);
    if (source.step == 1) {
      for_lanes<T>(source.columns, [&](auto at) { at.load(from).store(to + at.index); });
    } else if (source.columns > 0) {
      Vec<T>().store(to + copy.stride - Vec<T>::lanes);
      for (Index column = 0; column < source.columns; ++column)
        to[column] = from[column * source.step];
    }
  }
  return copy;
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
