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

// A JSON list.
inline std::string digests(const Results& results) {
  std::vector<std::string> each;
  each.reserve(results.size());
  for (const autodiff::Tensor& result : results) each.push_back(digest(result));
  return fmt::format("[{}]", fmt::join(each, ", "));
}

inline void use_threads(int count) {
  autodiff::set_threads(count);
  if (const char* name = std::getenv("BENCH_INSTRUCTION_SET")) autodiff::set_instruction_set(name);
}

inline void use_one_thread() { use_threads(1); }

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
  const std::string found = digests(call());
  const double best = best_seconds(call, seconds);
  fmt::print("{{\"name\": \"{}\", \"seconds\": {}, \"digests\": {}}}\n", name, best, found);
}

}  // namespace bench
