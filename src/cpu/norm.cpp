#include "kernels/norm.hpp"

#include <cmath>

#include "autodiff/core/create.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/norm.cpp"
#include <hwy/foreach_target.h>

#include "cpu/column_sums-inl.hpp"
#include "cpu/row_totals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

template <class T>
struct Statistics {
  T mean;
  T inverse_deviation;
};

/// The widest row whose sums are accurate with one chain of additions in each lane.
template <class T>
constexpr Index widest_chain = 256 * Vec<T>::lanes;

template <class T, class Term>
HWY_NOINLINE T careful_mean(Index width, Term term) {
  return static_cast<T>(sum_terms<T>(width, term) / static_cast<double>(width));
}

// For the rare row whose squares overflow: the same sums, on the row divided by its largest
// element.
template <class T>
HWY_NOINLINE Statistics<T> scaled_statistics(const T* x, Index width, double eps) {
  double largest = 0;
  for (Index i = 0; i < width; ++i) largest = std::max<double>(largest, std::abs(x[i]));
  const auto count = static_cast<double>(width);
  double sum = 0;
  for (Index i = 0; i < width; ++i) sum += x[i] / largest;
  double squares = 0;
  for (Index i = 0; i < width; ++i) squares += std::pow(x[i] / largest - sum / count, 2);
  const double deviation = std::hypot(largest * std::sqrt(squares / count), std::sqrt(eps));
  return {static_cast<T>(sum / count * largest), static_cast<T>(1 / deviation)};
}

// Summing differences from the first element makes the mean of a constant row exact, where
// 1 / sqrt(eps) would magnify any rounding. If that element is an outlier, it rounds the others
// away, so the sum is recomputed around the first estimate of the mean.
template <class T>
HWY_INLINE Statistics<T> row_statistics(const T* x, Index width, double eps) {
  if (width == 0) return {};
  const T share = 1 / static_cast<T>(width);
  const auto mean_of = [=](auto term) HWY_ATTR {
    if (width > widest_chain<T>) return careful_mean<T>(width, term);
    Vec<T> sum;
    for_lanes<T>(width, [&](auto at) { sum += term(at); });
    return sum.sum() * share;
  };
  const auto less = [x](T origin) { return [=](auto at) { return at.pad(at.load(x) - origin); }; };
  const T mean = x[0] + mean_of(less(x[0]));
  const T variance = mean_of([centred = less(mean)](auto at) { return centred(at) * centred(at); });
  if (!std::isfinite(variance)) return scaled_statistics(x, width, eps);
  const bool is_outlier = (x[0] - mean) * (x[0] - mean) / 16 > variance;
  return {is_outlier ? mean + careful_mean<T>(width, less(mean)) : mean,
          1 / std::sqrt(variance + static_cast<T>(eps))};
}

// Two sweeps over the block, so that one row's square root does not hold up the next row's sums.
template <class T>
void normalize_rows(const T* x, Index rows, Index width, const T* gain, const T* bias, double eps,
                    Statistics<T>* statistics, T* y) {
  constexpr Index block_rows = 8;
  for (Index first = 0; first < rows; first += block_rows) {
    const Index last = std::min(rows, first + block_rows);
    for (Index row = first; row < last; ++row) {
      statistics[row] = row_statistics(x + row * width, width, eps);
    }
    for (Index row = first; row < last; ++row) {
      const Statistics<T> of_row = statistics[row];
      for_lanes<T>(width, [&](auto at) {
        const Vec<T> normal =
            at.pad(at.load(x + row * width) - of_row.mean) * of_row.inverse_deviation;
        at.store(y + row * width, mul_add(normal, at.load(gain), at.load(bias)));
      });
    }
  }
}

// With n = (x - mean) / deviation and g = dy * gain: dx = (g - mean(g) - n * mean(g * n)) /
// deviation. `sums` gathers dgain = sum(dy * n), and after it dbias = sum(dy).
template <class T>
void backprop_rows(const T* dy, const T* x, Index rows, Index width, const T* gain,
                   const Statistics<T>* statistics, Sink<T> dx, T* sums) {
  if (width == 0) return;
  std::fill_n(sums, 2 * width, T{0});
  const T share = 1 / static_cast<T>(width);
  for (Index row = 0; row < rows; ++row, dy += width, x += width) {
    const Statistics<T> of_row = statistics[row];
    const auto normal_at = [=](auto at) {
      return at.pad(at.load(x) - of_row.mean) * of_row.inverse_deviation;
    };
    Vec<T> sum_g;
    Vec<T> sum_gn;
    for_lanes<T>(width, [&](auto at) {
      const Vec<T> normal = normal_at(at);
      const Vec<T> arriving = at.load(dy);
      const Vec<T> g = arriving * at.load(gain);
      sum_g += g;
      sum_gn = mul_add(g, normal, sum_gn);
      at.store(sums, mul_add(arriving, normal, at.load(sums)));
      at.store(sums + width, arriving + at.load(sums + width));
    });
    if (!dx) continue;
    T mean_g = sum_g.sum() * share;
    T mean_gn = sum_gn.sum() * share;
    if (width > widest_chain<T>) {
      mean_g = careful_mean<T>(width, [=](auto at) { return at.load(dy) * at.load(gain); });
      mean_gn = careful_mean<T>(
          width, [=](auto at) { return at.load(dy) * at.load(gain) * normal_at(at); });
    }
    for_lanes<T>(width, [&](auto at) {
      const Vec<T> g = at.load(dy) * at.load(gain);
      at.store(dx + row * width, (g - mean_g - normal_at(at) * mean_gn) * of_row.inverse_deviation);
    });
  }
}

struct HostNorm final : NormKernels {
  void layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double eps,
                  LayerNormResult& result) const override {
    const Index width = gain.size();
    with_real_type(x.dtype(), [&]<class T>(T) {
      auto* statistics = output<Statistics<T>>(result.statistics);
      T* y = output<T>(result.y);
      parallel_for(result.statistics.shape(0), row_grain(width), [&](Index begin, Index end) {
        normalize_rows(input<T>(x) + begin * width, end - begin, width, input<T>(gain),
                       input<T>(bias), eps, statistics + begin, y + begin * width);
      });
    });
  }

  void backprop_layer_norm(const Tensor& dy, const Tensor& x, const Tensor& gain,
                           const Tensor& statistics, Into dx, Into dgain,
                           Into dbias) const override {
    const Index rows = statistics.shape(0);
    const Index width = gain.size();
    const Index grain = std::clamp<Index>(row_grain(width), 32, 256);
    const Index pieces = ceil_div(rows, grain);
    const Index stride = round_up(2 * width, 16);  // so that threads share no cache line
    Tensor piece_sums = empty({pieces, stride}, x.dtype());
    with_real_type(x.dtype(), [&]<class T>(T) {
      const Sink<T> sink(dx);
      T* sums = output<T>(piece_sums);
      parallel_for(rows, grain, [&](Index begin, Index end) {
        backprop_rows(input<T>(dy) + begin * width, input<T>(x) + begin * width, end - begin, width,
                      input<T>(gain), input<Statistics<T>>(statistics) + begin,
                      sink ? sink + begin * width : sink, sums + begin / grain * stride);
      });
      if (dgain) sum_columns(sums, pieces, width, stride, Sink<T>(dgain));
      if (dbias) sum_columns(sums + width, pieces, width, stride, Sink<T>(dbias));
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(NormKernels, HostNorm)
