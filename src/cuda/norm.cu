#include "kernels/norm.hpp"

#include "cuda/axis_loops.cuh"
#include "cuda/families.hpp"

namespace autodiff::gpu {
namespace {

template <class T>
struct Statistics {
  [[nodiscard]] __device__ T normal(T x) const { return (x - mean) * inverse_deviation; }

  T mean;
  T inverse_deviation;
};

// For the rare row whose squares overflow: the same sums, on the row divided by its largest
// element.
template <class T>
__device__ Statistics<T> scaled_statistics(const AxisLoop& row, const T* x, T eps) {
  const T largest = row.max([&](Index at) { return abs(x[at]); });
  const auto count = static_cast<T>(row.length);
  const T mean = row.sum([&](Index at) { return x[at] / largest; }) / count;
  const T squares = row.sum([&](Index at) { return pow(x[at] / largest - mean, 2); });
  return {mean * largest, 1 / std::hypot(largest * sqrt(squares / count), sqrt(eps))};
}

// Summing differences from the first element makes the mean of a constant row exact, where
// 1 / sqrt(eps) would magnify any rounding. If that element is an outlier, it rounds the others
// away, so the sum is recomputed around the first estimate of the mean.
template <class T>
__device__ Statistics<T> row_statistics(const AxisLoop& row, const T* x, T eps) {
  if (row.length == 0) return {};
  const auto count = static_cast<T>(row.length);
  const T first = x[row.start];
  const auto mean_from = [&](T origin) {
    return origin + row.sum([&](Index at) { return x[at] - origin; }) / count;
  };
  const T mean = mean_from(first);
  const T variance = row.sum([&](Index at) { return (x[at] - mean) * (x[at] - mean); }) / count;
  if (!is_finite(variance)) return scaled_statistics(row, x, eps);
  const T inverse_deviation = 1 / sqrt(variance + eps);
  const bool is_outlier = abs(first - mean) * inverse_deviation > 4;
  return {is_outlier ? mean_from(mean) : mean, inverse_deviation};
}

template <class T>
void normalize_rows(const Tensor& x, const Tensor& gain, const Tensor& bias, T eps,
                    LayerNormResult& result) {
  const T* from = input<T>(x);
  const T* gains = input<T>(gain);
  const T* biases = input<T>(bias);
  auto* statistics = output<Statistics<T>>(result.statistics);
  T* y = output<T>(result.y);
  const AxisLoops rows = AxisLoops::rows(result.statistics.shape(0), gain.size());
  for_each_axis_loop(x.device(), rows, [=] __device__(const AxisLoop& row) {
    const Statistics<T> own = row_statistics(row, from, eps);
    if (row.leads()) statistics[row.number] = own;
    for (const Index at : row.places()) {
      y[at] = mul_add(own.normal(from[at]), gains[at - row.start], biases[at - row.start]);
    }
  });
}

// With n = (x - mean) / deviation and g = dy gain: dx = (g - mean(g) - n mean(g n)) / deviation,
// dgain = sum(dy n) and dbias = sum(dy).
template <class T>
void backprop_rows(const Tensor& dy, const Tensor& x, const Tensor& gain, const Tensor& statistics,
                   Into dx, Into dgain, Into dbias) {
  const Index rows = statistics.shape(0);
  const Index width = gain.size();
  const T* arriving = input<T>(dy);
  const T* from = input<T>(x);
  const T* gains = input<T>(gain);
  const auto* of_rows = input<Statistics<T>>(statistics);
  const Sink<T> to_x(dx);
  for_each_axis_loop(
      x.device(), AxisLoops::rows(dx ? rows : 0, width), [=] __device__(const AxisLoop& row) {
        const Statistics<T> own = of_rows[row.number];
        // Rounded before use: fused into the subtraction, it would not cancel against its own mean.
        const auto g = [&](Index at) { return mul_add(arriving[at], gains[at - row.start], T(0)); };
        const Pair<T> sums = row.sum([&](Index at) {
          return Pair<T>{g(at), g(at) * own.normal(from[at])};
        });
        const T share = 1 / static_cast<T>(width);
        for (const Index at : row.places()) {
          const T means = (sums.first + own.normal(from[at]) * sums.second) * share;
          to_x.put(at, (g(at) - means) * own.inverse_deviation);
        }
      });

  if (!dgain && !dbias) return;
  const Sink<T> to_gain(dgain);
  const Sink<T> to_bias(dbias);
  sum_lines<Pair<T>>(
      x.device(), {1, rows, width},
      [=] __device__(Index at) {
        return Pair<T>{arriving[at] * of_rows[at / width].normal(from[at]), arriving[at]};
      },
      [=] __device__(Index column, Pair<T> sums) {
        if (to_gain) to_gain.put(column, sums.first);
        if (to_bias) to_bias.put(column, sums.second);
      });
}

struct DeviceNorm final : NormKernels {
  void layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double eps,
                  LayerNormResult& result) const override {
    with_real_type(x.dtype(),
                   [&]<class T>(T) { normalize_rows(x, gain, bias, static_cast<T>(eps), result); });
  }

  void backprop_layer_norm(const Tensor& dy, const Tensor& x, const Tensor& gain,
                           const Tensor& statistics, Into dx, Into dgain,
                           Into dbias) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      backprop_rows<T>(dy, x, gain, statistics, dx, dgain, dbias);
    });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(NormKernels, DeviceNorm)

}  // namespace autodiff::gpu
