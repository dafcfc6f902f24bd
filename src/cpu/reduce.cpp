#include "kernels/reduce.hpp"

#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce.cpp"
#include <hwy/foreach_target.h>

#include "autodiff/core/create.hpp"
#include "cpu/simd-inl.hpp"
#include "cpu/strided.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

// Sums run in float64, so float32 neither drifts nor overflows on the way. The compiler vectorises
// these loops, and their order of addition is the same on every instruction set.

template <class T>
double sum_row(const T* x, Index count) {
  constexpr Index ways = 16;
  double total = 0;
  Index i = 0;
  if (count >= ways) {
    std::array<double, ways> sums{};
    for (; i + ways <= count; i += ways) {
      for (Index way = 0; way < ways; ++way) sums[way] += x[i + way];
    }
    for (const double sum : sums) total += sum;
  }
  for (; i < count; ++i) total += x[i];
  return total;
}

template <class T, class Result>
HWY_NOINLINE void sum_middle(const T* x, Around sizes, double divisor, Sink<Result> y) {
  constexpr Index band = 256;  // columns that are summed together
  const Index bands = ceil_div(sizes.inner, band);
  const Index grain = row_grain(sizes.size * std::min(band, sizes.inner));
  parallel_for(sizes.outer * bands, grain, [&](Index begin, Index end) {
    for (Index task = begin; task < end; ++task) {
      if (sizes.inner == 1) {
        y.put(task, static_cast<Result>(sum_row(x + task * sizes.size, sizes.size) / divisor));
        continue;
      }
      const Index outer = task / bands;
      const Index first = task % bands * band;
      const Index width = std::min(band, sizes.inner - first);
      std::array<double, band> sums;
      std::fill_n(sums.begin(), width, 0);
      for (Index row = 0; row < sizes.size; ++row) {
        const T* values = x + (outer * sizes.size + row) * sizes.inner + first;
        for (Index i = 0; i < width; ++i) sums[i] += values[i];
      }
      for (Index i = 0; i < width; ++i) {
        y.put(outer * sizes.inner + first + i, static_cast<Result>(sums[i] / divisor));
      }
    }
  });
}

/// The same; but one long axis is first summed in pieces, which threads can share.
template <class T>
void sum_in_pieces(const T* x, Around sizes, double divisor, Sink<T> y) {
  const Index piece_rows = std::max<Index>(64, 4 * row_grain(sizes.inner));
  if (sizes.outer > 1 || sizes.size <= piece_rows) return sum_middle(x, sizes, divisor, y);
  const Index pieces = ceil_div(sizes.size, piece_rows);
  Tensor partial = empty({pieces, sizes.inner}, DType::f64);
  const Sink<double> sink(overwrite(partial));
  parallel_for(sizes.size, piece_rows, [&](Index begin, Index end) {
    sum_middle(x + begin * sizes.inner, {1, end - begin, sizes.inner}, 1,
               sink + begin / piece_rows * sizes.inner);
  });
  sum_middle<double>(sink.data, {1, pieces, sizes.inner}, divisor, y);
}

template <class T>
bool displaces(Extreme which, T candidate, T best) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(candidate)) return !std::isnan(best);
  }
  return which == Extreme::max ? candidate > best : candidate < best;
}

template <class T>
HWY_NOINLINE Index find_extreme(Extreme which, const T* x, Index count, Index step) {
  Index best = 0;
  for (Index i = 1; i < count; ++i) {
    if (displaces(which, x[i * step], x[best * step])) best = i;
  }
  return best;
}

/// Finds the value first and then its place, as neither pass has a branch to mispredict.
template <class T>
Index find_extreme_in_row(Extreme which, const T* x, Index count) {
  const typename Vec<T>::Tag tag;
  const Vec<T> sign = which == Extreme::max ? 1 : -1;
  const Vec<T> lowest = -std::numeric_limits<T>::infinity();
  Vec<T> best = lowest;
  for_lanes<T>(count, [&](auto at) {
    const Vec<T> value = at.pad(at.load(x) * sign, lowest);
    best = select(beats(value, best), value, best);
  });
  if (!hn::AllFalse(tag, is_nan(best))) return find_extreme(which, x, count, 1);
  const Vec<T> wanted = Vec<T>(best.max()) * sign;
  Index position = count;
  for_lanes<T>(count, [&](auto at) {
    const Index lane = hn::FindFirstTrue(tag, equal(at.load(x), wanted));
    position = std::min(position, lane < 0 ? count : at.index + lane);
  });
  return position;
}

struct HostReduce final : ReduceKernels {
  void sum(const Tensor& x, double divisor, Into y) const override {
    if (x.size() == 0) return clear_unless_adding(y);
    const Walk walk(x.shape(), strides_of(x.shape()), strides_of(y.tensor->shape(), x.rank()));
    if (!is_real(x.dtype())) {
      const Tensor sums = x.size() == y.tensor->size() ? x : sum_strided(walk, x);
      return y.tensor->copy_from(sums.reshape(y.tensor->shape()));
    }
    Around sizes{1, 1, 1};
    int summed_axes = 0;
    for (int axis = 0; axis < walk.rank; ++axis) {
      const bool summed = walk.second.steps[axis] == 0;
      summed_axes += summed ? 1 : 0;
      (summed ? sizes.size : summed_axes == 0 ? sizes.outer : sizes.inner) *= walk.sizes[axis];
    }
    with_real_type(x.dtype(), [&]<class T>(T) {
      if (summed_axes <= 1) return sum_in_pieces(input<T>(x), sizes, divisor, Sink<T>(y));
      const Tensor sums = sum_strided(walk, x);
      sum_middle(input<double>(sums), {1, 1, sums.size()}, divisor, Sink<T>(y));
    });
  }

  void extreme(Extreme which, const Tensor& x, Around sizes, Tensor& values,
               Tensor& positions) const override {
    auto* places = output<Index>(positions);
    with_any_type(x.dtype(), [&]<class T>(T) {
      const T* from = input<T>(x);
      T* to = output<T>(values);
      parallel_for(values.size(), row_grain(sizes.size), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
          if constexpr (std::is_floating_point_v<T>) {
            if (sizes.inner == 1) {
              places[i] = find_extreme_in_row(which, from + i * sizes.size, sizes.size);
              to[i] = from[i * sizes.size + places[i]];
              continue;
            }
          }
          const T* line = from + start_of_line(sizes, i);
          places[i] = find_extreme(which, line, sizes.size, sizes.inner);
          to[i] = line[places[i] * sizes.inner];
        }
      });
    });
  }

  void add_at(const Tensor& dy, const Tensor& positions, Around sizes, Tensor& dx) const override {
    const auto* places = input<Index>(positions);
    with_real_type(dy.dtype(), [&]<class T>(T) {
      const T* from = input<T>(dy);
      T* to = output<T>(dx);
      for (Index i = 0; i < dy.size(); ++i) {
        to[start_of_line(sizes, i) + places[i] * sizes.inner] += from[i];
      }
    });
  }

  /// Where the elements that reduce to result `i` begin.
  static Index start_of_line(Around sizes, Index i) {
    return i / sizes.inner * sizes.size * sizes.inner + i % sizes.inner;
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(ReduceKernels, HostReduce)
