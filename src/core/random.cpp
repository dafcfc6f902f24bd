#include "autodiff/core/random.hpp"

#include <cmath>
#include <numbers>

#include "core/fail.hpp"

namespace autodiff {
namespace {

// The increment and the finalizer of SplitMix64 (Steele, Lea and Flood, 2014).
constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;

std::uint64_t mix(std::uint64_t z) {
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

// std::log rounds differently from one C library to the next; + - * / do not.
// ln m = 2 atanh z = 2 (z + z^3/3 + z^5/5 + ...), with z = (m - 1)/(m + 1) in [-1/3, 0).
double portable_log(double x) {
  int exponent = 0;
  const double mantissa = std::frexp(x, &exponent);
  const double z = (mantissa - 1) / (mantissa + 1);
  double series = 0;
  for (int power = 33; power >= 1; power -= 2) series = series * z * z + 1.0 / power;
  return 2 * z * series + exponent * std::numbers::ln2;
}

}  // namespace

Rng::Rng(std::uint64_t seed) : state_(mix(seed + golden_gamma)) {}

Rng Rng::from_state(std::uint64_t state) {
  Rng rng;
  rng.state_ = state;
  return rng;
}

std::uint64_t Rng::next() { return mix(state_ += golden_gamma); }

Index Rng::below(Index bound) {
  if (bound < 1) fail<ValueError>("Rng::below: the bound must be positive, not {}", bound);
  const auto range = static_cast<std::uint64_t>(bound);
  const std::uint64_t biased = -range % range;  // 2^64 mod range
  std::uint64_t bits = next();
  while (bits < biased) bits = next();
  return static_cast<Index>(bits % range);
}

double Rng::uniform(double low, double high) {
  return low + (high - low) * (static_cast<double>(next() >> 11) * 0x1p-53);
}

// Marsaglia's polar method.
double Rng::normal(double mean, double deviation) {
  while (true) {
    const double u = uniform(-1, 1);
    const double v = uniform(-1, 1);
    const double s = u * u + v * v;
    if (s > 0 && s < 1) return mean + deviation * u * std::sqrt(-2 * portable_log(s) / s);
  }
}

Rng Rng::fork(std::uint64_t number) const { return Rng(state_ ^ mix(~number * golden_gamma)); }

Rng Rng::fork(std::string_view name) const {
  Rng stream = fork(name.size());
  for (const char c : name) stream = stream.fork(static_cast<unsigned char>(c));
  return stream;
}

}  // namespace autodiff
