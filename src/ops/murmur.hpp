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

/// MurmurHash64A, with salt 0, of `count` keys.
constexpr std::uint64_t murmur2_64(const std::uint64_t* keys, Index count) {
  constexpr std::uint64_t m = 0xc6a4a7935bd1e995;
  std::uint64_t h = static_cast<std::uint64_t>(8 * count) * m;
  for (Index i = 0; i < count; ++i) {
    const std::uint64_t k = keys[i] * m;
    h = (h ^ ((k ^ (k >> 47)) * m)) * m;
  }
  h = (h ^ (h >> 47)) * m;
  return h ^ (h >> 47);
}

}  // namespace autodiff
