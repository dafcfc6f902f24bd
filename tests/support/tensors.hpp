#pragma once

// Small helpers that most tests want.

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "autodiff/core/create.hpp"
#include "autodiff/core/runtime.hpp"

namespace autodiff::test {

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double inf = std::numeric_limits<double>::infinity();

using Values = std::vector<double>;

inline Values values(const Tensor& tensor) { return tensor.to_vector<double>(); }

/// Seeded float64 values that float32 holds exactly, so that both types can run one problem.
class Draw {
 public:
  explicit Draw(std::uint64_t seed = 0) : rng_(seed) {}

  Tensor operator()(const Shape& shape, double deviation = 1) {
    return normal(shape, rng_, 0, deviation).to(DType::f64);
  }

  Tensor between(const Shape& shape, double low, double high) {
    return uniform(shape, rng_, low, high).to(DType::f64);
  }

  /// int64 values in [0, bound).
  Tensor indices(const Shape& shape, Index bound) {
    return uniform(shape, rng_, 0, static_cast<double>(bound), DType::i64);
  }

 private:
  Rng rng_;
};

/// The largest |got - want| / (1 + |want|); infinity if the shapes differ or only one has a NaN.
inline double distance(const Tensor& got, const Tensor& want) {
  if (got.shape() != want.shape()) return inf;
  const Values a = values(got);
  const Values b = values(want);
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
    const double error = std::abs(a[i] - b[i]) / (1 + std::abs(b[i]));
    if (std::isnan(error)) return inf;
    largest = std::max(largest, error);
  }
  return largest;
}

inline bool same_bits(const Tensor& first, const Tensor& second) {
  const Tensor a = first.to(Device::cpu());
  const Tensor b = second.to(Device::cpu());
  return a.shape() == b.shape() && a.dtype() == b.dtype() &&
         std::equal(a.bytes().begin(), a.bytes().end(), b.bytes().begin());
}

/// Restores the default thread count and instruction set when a test ends.
struct RuntimeGuard {
  RuntimeGuard() = default;
  RuntimeGuard(const RuntimeGuard&) = delete;
  RuntimeGuard& operator=(const RuntimeGuard&) = delete;
  ~RuntimeGuard() {
    set_threads(0);
    set_instruction_set(instruction_sets().front());
  }
};

}  // namespace autodiff::test
