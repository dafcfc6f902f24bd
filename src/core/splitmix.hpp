#pragma once

// The arithmetic behind Rng, for every backend.

#include <cmath>
#include <cstdint>
#include <numbers>

#ifdef __CUDACC__
#define AUTODIFF_HOST_DEVICE __host__ __device__
#else
#define AUTODIFF_HOST_DEVICE
#endif

/// The increment and the finalizer are those of SplitMix64 (Steele, Lea and Flood, 2014).
namespace autodiff::splitmix {
namespace {  // so that the linker cannot swap in a copy that fuses multiply and add

inline constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;

constexpr std::uint64_t mix(std::uint64_t z) {
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

constexpr std::uint64_t seeded(std::uint64_t seed) { return mix(seed + golden_gamma); }

constexpr std::uint64_t forked(std::uint64_t state, std::uint64_t number) {
  return seeded(state ^ mix(~number * golden_gamma));
}

constexpr std::uint64_t next(std::uint64_t& state) { return mix(state += golden_gamma); }

constexpr double uniform(std::uint64_t& state, double low, double high) {
  return low + (high - low) * (static_cast<double>(next(state) >> 11) * 0x1p-53);
}

// std::log rounds differently from one C library to the next; + - * / do not.
// ln m = 2 atanh z = 2 (z + z^3/3 + z^5/5 + ...), with z = (m - 1)/(m + 1) in [-1/3, 0).
AUTODIFF_HOST_DEVICE inline double portable_log(double x) {
  int exponent = 0;
  const double mantissa = std::frexp(x, &exponent);
  const double z = (mantissa - 1) / (mantissa + 1);
  double series = 0;
  for (int power = 33; power >= 1; power -= 2) series = series * z * z + 1.0 / power;
  return 2 * z * series + exponent * std::numbers::ln2;
}

/// Marsaglia's polar method.
AUTODIFF_HOST_DEVICE inline double normal(std::uint64_t& state, double mean, double deviation) {
  while (true) {
    const double u = uniform(state, -1, 1);
    const double v = uniform(state, -1, 1);
    const double s = u * u + v * v;
    if (s > 0 && s < 1) return mean + deviation * u * std::sqrt(-2 * portable_log(s) / s);
  }
}

}  // namespace
}  // namespace autodiff::splitmix
