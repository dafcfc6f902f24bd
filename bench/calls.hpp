#pragma once

// Times a call and sums up its results, as peers/calls.py does for the peers.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "autodiff/autodiff.hpp"
#include "timing.hpp"

namespace bench {

using Results = std::vector<autodiff::Tensor>;
using Call = std::function<Results()>;

// Looks random, and lies in [-1, 1). The first 2^22 values of streams 0 to 3 all differ, even in
// float32, so no maximum is tied.
inline double noise(int stream, autodiff::Index position) {
  auto bits = static_cast<std::uint32_t>(position + (stream << 22));
  for (int round = 0; round < 3; ++round) {
    bits = (bits * 0x9E3779U + 0x7F4A7CU) & 0xFFFFFFU;
    bits ^= bits >> 12U;
  }
  return bits * 0x1p-23 - 1;
}

// The norm, and a weighted sum, which also sees the elements' signs and order.
inline std::string digest(const autodiff::Tensor& result) {
  double squares = 0;
  double weighted = 0;
  autodiff::Index position = 0;
  for (const double value : result.to_vector<double>()) {
    squares += value * value;
    weighted += value * noise(3, position++);
  }
  return fmt::format(R"(["{}", "{}"])", std::sqrt(squares), weighted);  // JSON has no NaN
}

inline void use_one_thread() {
  autodiff::set_threads(1);
  if (const char* name = std::getenv("BENCH_INSTRUCTION_SET")) autodiff::set_instruction_set(name);
}

// The best of at least three calls, in about that many seconds.
inline double best_seconds(const std::function<void()>& work, double seconds) {
  double best = INFINITY;
  for (int calls = 0; calls < 3 || seconds > 0; ++calls) {
    const double time = seconds_of(work);
    best = std::min(best, time);
    seconds -= time;
  }
  return best;
}

// Prints a line of JSON.
inline void report(const std::string& name, const Call& call, double seconds) {
  std::vector<std::string> digests;
  for (const autodiff::Tensor& result : call()) digests.push_back(digest(result));
  const double best = best_seconds(call, seconds);
  fmt::print("{{\"name\": \"{}\", \"seconds\": {}, \"digests\": [{}]}}\n", name, best,
             fmt::join(digests, ", "));
}

}  // namespace bench
