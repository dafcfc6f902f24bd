// A window of three rows times a matrix, as Winograd's F(4, 3) convolution (Lavin and Gray, 2016).
//
// Four outputs y_i = d_i g_0 + d_(i+1) g_1 + d_(i+2) g_2 of six input rows d cost twelve products
// of a row with a weight block g. Evaluating both as polynomials at 0, 1, -1, 2, -2 and infinity,
// multiplying there and interpolating costs six, plus additions. A group of four never spans two
// sequences.
//
// The products mix the rows, which cancel again only up to rounding: a large row leaves its error
// in outputs whose window it is not in, and a NaN spreads to all four. So a group whose products
// are much larger than one of its outputs is handed back, to be multiplied directly.

#include <cmath>

#include "autodiff/core/create.hpp"
#include "core/weight_cache.hpp"
#include "cpu/packed-inl.hpp"
#include "cpu/winograd_groups.hpp"

#if defined(AUTODIFF_WINOGRAD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_WINOGRAD_INL
#undef AUTODIFF_WINOGRAD_INL
#else
#define AUTODIFF_WINOGRAD_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

template <class T>
class Winograd {
 public:
  static constexpr Index points = 6;

  /// `fill` gives the matrix (3 * width, columns) that the windows would be multiplied by. It is a
  /// rearrangement of `source`, and `key` is for `cached`.
  Winograd(const Tensor& source, const void* key, Index width, Index columns,
           typename Packed<T>::Fill fill)
      : width_(width), columns_(columns) {
    const Tensor all = cached(source, key, [&] { return evaluate_weights(fill); });
    for (Index point = 0; point < points; ++point) {
      weights_[point] = {all.rows(point, point + 1), width_, columns_};
    }
  }

  /// Calls `deliver(rows, results)` for each group, with its rows of window * weights + bias. The
  /// results are null if they cannot be trusted.
  template <class Deliver>
  void convolve(const T* x, Groups groups, const T* bias, const Deliver& deliver) const {
    const Index count = std::ssize(groups);
    const Tensor padding = zeros({width_}, dtype_of<T>);
    Tensor inputs = empty({points, count, width_}, dtype_of<T>);
    Tensor products = empty({count, points, columns_}, dtype_of<T>);
    for (Index g = 0; g < count; ++g) {
      std::array<const T*, points> rows;
      for (Index i = 0; i < points; ++i) {
        const Index row = groups[g].rows.begin - 1 + i;
        rows[i] = groups[g].sequence.contains(row) ? x + row * width_ : input<T>(padding);
      }
      evaluate_rows(rows, output<T>(inputs) + g * width_, count * width_);
    }
    for (Index point = 0; point < points; ++point) {
      weights_[point].multiply(input<T>(inputs) + point * count * width_, width_, count, nullptr,
                               {output<T>(products) + point * columns_, Write::overwrite},
                               points * columns_);
    }
    for (Index g = 0; g < count; ++g) {
      T* results = output<T>(products) + g * points * columns_;
      deliver(groups[g].rows,
              interpolate(results, bias, groups[g].rows.size()) ? results : nullptr);
    }
  }

 private:
  // Each panel holds its part of g_0, g_1 and g_2 one after another.
  [[nodiscard]] Tensor evaluate_weights(typename Packed<T>::Fill fill) const {
    const Index panels = ceil_div(columns_, Packed<T>::panel_width);
    const Index size = width_ * Packed<T>::panel_width;
    Tensor all = empty({points, panels, size}, dtype_of<T>);
    T* const first = output<T>(all);
    const Index step = panels * size;
    parallel_for(panels, row_grain(3 * size), [&](Index begin, Index end) {
      Tensor scratch = empty({3, size}, dtype_of<T>);
      T* const g = output<T>(scratch);
      for (Index panel = begin; panel < end; ++panel) {
        Packed<T>::fill_panel(fill, panel, 3 * width_, columns_, g);
        T* to = first + panel * size;
        for_lanes<T>(size, [=](auto at) {
          const Vec<T> g0 = at.load(g);
          const Vec<T> g1 = at.load(g + size);
          const Vec<T> g2 = at.load(g + 2 * size);
          at.store(to, g0 * 0.25);
          at.store(to + step, (g0 + g2 + g1) * (-1.0 / 6));
          at.store(to + 2 * step, (g0 + g2 - g1) * (-1.0 / 6));
          at.store(to + 3 * step, (g0 + 4 * g2 + 2 * g1) * (1.0 / 24));
          at.store(to + 4 * step, (g0 + 4 * g2 - 2 * g1) * (1.0 / 24));
          at.store(to + 5 * step, g2);
        });
      }
    });
    return all;
  }

  HWY_INLINE void evaluate_rows(const std::array<const T*, points> d, T* to, Index step) const {
    for_lanes<T>(width_, [&](auto at) {
      const Vec<T> d1 = at.load(d[1]);
      const Vec<T> d2 = at.load(d[2]);
      const Vec<T> d3 = at.load(d[3]);
      const Vec<T> d4 = at.load(d[4]);
      at.store(to, 4 * at.load(d[0]) - 5 * d2 + d4);
      at.store(to + step, (d4 - 4 * d2) + (d3 - 4 * d1));
      at.store(to + 2 * step, (d4 - 4 * d2) - (d3 - 4 * d1));
      at.store(to + 3 * step, (d4 - d2) + 2 * (d3 - d1));
      at.store(to + 4 * step, (d4 - d2) - 2 * (d3 - d1));
      at.store(to + 5 * step, 4 * d1 - 5 * d3 + at.load(d[5]));
    });
  }

  /// Replaces the first four of six rows of products by the results. Returns whether the first
  /// `used` of them are finite, and lost few digits to cancellation.
  HWY_INLINE bool interpolate(T* m, const T* bias, Index used) const {
    constexpr T most_cancellation = 12;  // rows of one size give 2 or 3
    const Index n = columns_;
    Vec<T> product_size;  // three of the four that mix rows: no weights make all three vanish
    std::array<Vec<T>, group_rows> sizes;
    for_lanes<T>(n, [&](auto at) {
      const Vec<T> m1 = at.load(m + n);
      const Vec<T> m2 = at.load(m + 2 * n);
      const Vec<T> m3 = at.load(m + 3 * n);
      const Vec<T> m4 = at.load(m + 4 * n);
      const std::array y{at.load(m) + (m1 + m2) + (m3 + m4), (m1 - m2) + 2 * (m3 - m4),
                         (m1 + m2) + 4 * (m3 + m4), (m1 - m2) + 8 * (m3 - m4) + at.load(m + 5 * n)};
      const Vec<T> offset = at.load(bias);
      product_size += abs(m1) + abs(m2) + abs(m3);
      HWY_UNROLL(4)
      for (Index i = 0; i < group_rows; ++i) {
        sizes[i] += abs(y[i]);
        at.store(m + i * n, y[i] + offset);
      }
    });
    const T least = product_size.sum() / most_cancellation;
    bool trusted = true;
    HWY_UNROLL(4)
    for (Index i = 0; i < group_rows; ++i) {
      const T size = sizes[i].sum();
      trusted = trusted && (i >= used || (std::isfinite(size) && size >= least));
    }
    return trusted;
  }

  Index width_;
  Index columns_;
  std::array<Packed<T>, points> weights_;
};

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
