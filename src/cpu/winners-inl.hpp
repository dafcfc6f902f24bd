// Backprop through a maxout layer, over the winning pieces only.
//
// Of each output's P weight rows only the winner's gets a gradient, so both products are sums of
// scaled rows that an index picks, 1/P of the dense work:
//
//   dx[t]             = sum over k, o of dy[n, o] * W[o, which[n, o], block k], n = t + window - k
//   dW[o, p, block k] = sum over n won by p of dy[n, o] * x[n - window + k]
//
// Each multiply-add needs a load of its own, so the rows that are picked from must sit in the
// first-level cache, and the sums in registers. Hence the slices of columns below.

#include <utility>

#include "cpu/sequences.hpp"
#include "cpu/simd-inl.hpp"
#include "kernels/window_maxout.hpp"

#if defined(AUTODIFF_WINNERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_WINNERS_INL
#undef AUTODIFF_WINNERS_INL
#else
#define AUTODIFF_WINNERS_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// What the picked rows may take of a 32 KiB first-level cache.
inline constexpr Index picked_bytes = 24 << 10;

/// The columns of x, cut into equal slices whose sums fit in registers. The last may be part empty.
template <class T>
struct Slices {
  static constexpr int max_vectors =
      std::min<int>(vector_registers - 4, 512 / static_cast<int>(sizeof(Vec<T>)));

  explicit Slices(Index x_width)
      : total(x_width),
        count(ceil_div(ceil_div(x_width, Vec<T>::lanes), max_vectors)),
        vectors(ceil_div(ceil_div(x_width, Vec<T>::lanes), std::max<Index>(count, 1))),
        width(vectors * Vec<T>::lanes) {}

  /// How many real columns a slice has.
  [[nodiscard]] Index used(Index slice) const { return std::min(width, total - slice * width); }

  /// How many rows of a slice fit in the cache.
  [[nodiscard]] Index cached_rows() const { return picked_bytes / (width * Index{sizeof(T)}); }

  /// Copies a row's slice, padded with zeros.
  HWY_INLINE void copy(const T* row, Index slice, T* to) const {
    const T* from = row + slice * width;
    for_lanes<T>(used(slice), [&](auto at) { at.load(from).store(to + at.index); });
    for (Index i = round_up(used(slice), Vec<T>::lanes); i < width; i += Vec<T>::lanes) {
      Vec<T>().store(to + i);
    }
  }

  Index total;
  Index count;
  Index vectors;
  Index width;
};

/// One slice of a row, summed in registers.
template <class T, int Vectors>
struct SliceSum {
  static constexpr Index width = Vectors * Vec<T>::lanes;

  HWY_INLINE void add_to(T* sums) const {
    HWY_UNROLL(32)
    for (Index v = 0; v < Vectors; ++v, sums += Vec<T>::lanes) {
      (Vec<T>::load(sums) + parts[v]).store(sums);
    }
  }
  HWY_INLINE void add(Vec<T> factor, const T* row) {
    HWY_UNROLL(32)
    for (Index v = 0; v < Vectors; ++v)
      parts[v] = mul_add(factor, Vec<T>::load(row + v * Vec<T>::lanes), parts[v]);
  }

  std::array<Vec<T>, Vectors> parts;
};

/// What backprop is given of a layer's outputs: two matrices (rows, outputs).
template <class T>
struct Winners {
  const T* dy;
  const std::int32_t* which;

  /// The winning pieces in the lanes `at`, counted from element `first`.
  template <bool Full>
  [[nodiscard]] HWY_INLINE Vec<T> pieces(Lanes<T, Full> at, Index first) const {
    using Reals = typename Vec<T>::Tag;
    const std::int32_t* from = which + first + at.index;
    std::array<std::int32_t, Vec<T>::lanes> buffer{};
    if constexpr (!Full) std::copy_n(std::exchange(from, buffer.data()), at.count, buffer.data());
    const auto integers = hn::LoadU(hn::Rebind<std::int32_t, Reals>(), from);
    if constexpr (std::is_same_v<T, float>) {
      return hn::ConvertTo(Reals(), integers);
    } else {
      return hn::PromoteTo(Reals(), integers);
    }
  }
};

inline constexpr Index max_tile_rows = 288;

/// dx for a tile of rows, on this thread. A row's sum does not depend on its tile.
template <class T>
void winners_input_gradient(const WindowMaxout& layer, Winners<T> winners, RowRange rows,
                            Sink<T> dx);

/// dW and db for `count` outputs from `first` on, on this thread. Either destination may be null. A
/// weight's sum runs over the rows in order, whichever outputs it is computed with.
template <class T>
void winners_weight_gradient(const WindowMaxout& layer, Winners<T> winners, Index first,
                             Index count, Sink<T> dweight, Sink<T> dbias);

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
