// Backprop through a maxout layer, over the winning pieces only.
//
// Of each output's P weight rows only the winner's gets a gradient, so both products are sums of
// scaled rows that an index picks, 1/P of the dense work:
//
//   dx[t]             = sum over k, o of     dy[n, o] * W[o, which[n, o], block k],  n = t + window
//   - k dW[o, p, block k] = sum over n won by p of dy[n, o] * x[n - window + k]
//
// Each multiply-add needs a load of its own, so the rows that are picked from must sit in the
// first-level cache, and the sums in registers. Hence the slices of columns below.

#include "ops/cpu/simd-inl.hpp"
#include "ops/kernels/window_maxout.hpp"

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

  /// Copies a row's slice, padded with zeros; all zeros if `row` is null.
  HWY_INLINE void copy(const T* row, Index slice, T* to) const {
    const Index copied = row != nullptr ? used(slice) : 0;
    for (Index i = 0; i < width; i += Vec<T>::lanes) {
      const Index left = copied - i;
      (left <= 0               ? Vec<T>()
       : left >= Vec<T>::lanes ? Vec<T>::load(row + slice * width + i)
                               : Vec<T>::load(row + slice * width + i, left))
          .store(to + i);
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

  HWY_INLINE void load(const T* from) {
    HWY_UNROLL(32)
    for (Index v = 0; v < Vectors; ++v) parts[v] = Vec<T>::load(from + v * Vec<T>::lanes);
  }
  HWY_INLINE void store(T* to) const {
    HWY_UNROLL(32)
    for (Index v = 0; v < Vectors; ++v) parts[v].store(to + v * Vec<T>::lanes);
  }
  HWY_INLINE void add(Vec<T> factor, const T* row) {
    HWY_UNROLL(32)
    for (Index v = 0; v < Vectors; ++v)
      parts[v] = mul_add(factor, Vec<T>::load(row + v * Vec<T>::lanes), parts[v]);
  }

  std::array<Vec<T>, Vectors> parts;
};

template <class T>
void winners_input_gradient(const WindowMaxout& layer, const T* dy, const std::int32_t* which,
                            Sink<T> dx);

/// Either destination may be null.
template <class T>
void winners_weight_gradient(const WindowMaxout& layer, const T* dy, const std::int32_t* which,
                             Sink<T> dweight, Sink<T> dbias);

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
