#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include "autodiff/core/random.hpp"
#include "autodiff/kernels/update.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// The share of an average that survives update t.
inline double average_decay(Index t, double max_decay) {
  const auto count = static_cast<double>(t);
  return std::min(max_decay, (1 + count) / (10 + count));
}

/// The dither for update t (see dither-inl.hpp). Multiples of the golden ratio spread most evenly.
inline double dither_at(Index t) {
  return static_cast<double>(static_cast<std::uint64_t>(t) * 0x9e3779b97f4a7c15) * 0x1p-64 - 0.5;
}

/// The standard deviation of the gradient noise at update t.
inline double noise_deviation(double level, Index t) {
  const double variance = level / std::pow(1 + static_cast<double>(t), 0.55);
  return variance >= 1e-6 ? std::sqrt(variance) : 0;
}

/// A Euclidean norm, kept in units of 2^64 so that it is finite whenever the elements are.
struct GradientNorm {
  static constexpr double unit = 0x1p64;

  [[nodiscard]] bool is_finite() const { return std::isfinite(units); }
  [[nodiscard]] double value() const { return units * unit; }

  /// Becomes the norm of both gradients together.
  void join(GradientNorm other) { units = std::hypot(units, other.units); }

  [[nodiscard]] double clip_scale(double threshold) const {
    return value() > threshold ? threshold / unit / units : 1;
  }

  double units = 0;
};

/// The gradient that an update sees: sum + l2 weights.
struct GradientTerms {
  Tensor sum;
  Tensor weights;
  double l2 = 0;

  /// If `sparse`, `sum` is zero outside `rows`, which have a non-zero byte each in `row_marks`.
  bool sparse = false;
  std::span<const std::int32_t> rows;
  std::span<const std::uint8_t> row_marks;

  /// What a device has instead, if defined: an int32 per row, zero where all of its `sum` is.
  Tensor device_marks;

  /// Only the marked rows take part.
  bool lazy = false;
};

/// One parameter's share of a fused step. Undefined tensors drop out of the formulas:
///   g = scale (sum + l2 w) + noise N(0, 1), held within the square root of the type's range
///   m = beta1 m + gain g                    (else m = g)
///   v = beta2 v + (1 - beta2) g^2
///   w -= rate m / (sqrt(v) + epsilon)       (or rate m, unless `adaptive`)
///   w -= shrink w
///   average += share (w - average)
/// Moments that come near the subnormal range become 0. Under a slight decay or share, the weights
/// or the average are rounded with `dither`.
struct UpdateJob {
  GradientTerms gradient;
  double scale = 1;
  double noise = 0;
  Rng rng{0};  ///< Element i draws from `rng.fork(i)`.

  Tensor m, v;
  double beta1 = 0, gain = 1, beta2 = 0;

  bool adaptive = false;
  double rate = 0, epsilon = 0, shrink = 0;
  double dither = 0;

  Tensor average;
  double share = 0;

  /// In a lazy job, a row's average first catches up to `clock`, and is then stamped `next_clock`.
  Tensor row_clocks;
  double clock = 0, next_clock = 0;
};

/// The bounds within which every backend keeps a step in type T.
template <class T>
struct UpdateLimits {
  static constexpr bool is_float = std::is_same_v<T, float>;
  static constexpr double smallest = std::numeric_limits<T>::min();

  /// Its square is finite, so no gradient can leave an infinity in v for ever.
  static constexpr double largest_gradient = is_float ? 0x1p63 : 0x1p511;

  /// Far enough above the subnormals that products with beta and the rate stay clear of them too.
  static constexpr double smallest_m = smallest * 0x1p24;
  static constexpr double smallest_v = smallest * 0x1p8;
  static constexpr double smallest_epsilon = is_float ? 0x1p-59 : 0x1p-507;  // sqrt(smallest_v)

  /// Whether the gradient is more than the sum times a scale that T can hold.
  static bool needs_preparing(const UpdateJob& job) {
    return job.gradient.l2 != 0 || job.noise != 0 || job.scale < smallest;
  }

  /// Whether rounding to the nearest could lose much of a change by this share.
  static bool is_slight(double share) {
    return share > 0 && share < 0x1p15 * std::numeric_limits<T>::epsilon();
  }
  static bool decays_slightly(const UpdateJob& job) {
    return is_slight(job.shrink + job.rate * job.gradient.l2);
  }
};

struct UpdateKernels : KernelFamily {
  static const UpdateKernels& host();

  virtual void adam(Tensor& weights, const Tensor& gradient, Tensor& m, Tensor& v,
                    const AdamUpdateOptions& options) const = 0;

  /// average += share (weights - average), rounded as in a step.
  virtual void blend(Tensor& average, const Tensor& weights, double share, double dither) const = 0;

  /// g = scale g + noise N(0, 1), where element i draws from `rng.fork(i)`.
  virtual void scale_and_perturb(Tensor& gradient, double scale, double noise, Rng rng) const = 0;

  /// The norm of each job's gradient. This is where a step waits for its device.
  virtual void measure(std::span<const UpdateJob> jobs, std::span<GradientNorm> norms) const = 0;

  virtual void step(std::span<UpdateJob> jobs) const = 0;

  /// Gives each row the updates that it missed while its weights stood still:
  /// average = w + (average - w) exp(clock - row_clocks[row]). The clocks are float64.
  virtual void catch_up(Tensor& average, const Tensor& weights, const Tensor& row_clocks,
                        double clock) const = 0;
};

}  // namespace autodiff
