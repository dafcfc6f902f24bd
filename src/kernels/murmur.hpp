#pragma once

// Austin Appleby's MurmurHash functions, for keys that are 64-bit words. The constants are his.

#include <array>
#include <bit>
#include <cstdint>

#include "autodiff/core/dtype.hpp"

namespace autodiff {

/// MurmurHash3_x64_128 of the key's 8 little-endian bytes, as four 32-bit words.
constexpr std::array<std::uint32_t, 4> murmur3_128(std::uint64_t key, std::uint32_t salt) {
  const auto scramble = [](std::uint64_t z) {
    z = (z ^ (z >> 33)) * 0xff51afd7ed558ccd;
    z = (z ^ (z >> 33)) * 0xc4ceb9fe1a85ec53;
    return z ^ (z >> 33);
  };
  const std::uint64_t start = salt ^ sizeof(key);
  std::uint64_t a =
      ((std::rotl(key * 0x87c37b91114253d5, 31) * 0x4cf5ad432745937f) ^ start) + start;
  std::uint64_t b = scramble(start + a);
  a = scramble(a) + b;
  b += a;
  return {static_cast<std::uint32_t>(a), static_cast<std::uint32_t>(a >> 32),
          static_cast<std::uint32_t>(b), static_cast<std::uint32_t>(b >> 32)};
}

/// MurmurHash64A of a message of a known size, given as little-endian words.
class Murmur2 {
 public:
  constexpr Murmur2(std::uint64_t bytes, std::uint64_t seed) : state_(seed ^ (bytes * m)) {}

  constexpr void add(std::uint64_t word) { state_ = (state_ ^ (mix(word * m) * m)) * m; }

  /// The last 1 to 7 bytes, if the size is not a multiple of 8.
  constexpr void add_rest(std::uint64_t word) { state_ = (state_ ^ word) * m; }

  [[nodiscard]] constexpr std::uint64_t result() const { return mix(mix(state_) * m); }

 private:
  static constexpr std::uint64_t m = 0xc6a4a7935bd1e995;
  static constexpr std::uint64_t mix(std::uint64_t z) { return z ^ (z >> 47); }

  std::uint64_t state_;
};

/// MurmurHash64A, with seed 0, of `count` keys.
constexpr std::uint64_t murmur2_64(const std::uint64_t* keys, Index count) {
  Murmur2 hash(static_cast<std::uint64_t>(8 * count), 0);
  for (Index i = 0; i < count; ++i) hash.add(keys[i]);
  return hash.result();
}

}  // namespace autodiff
