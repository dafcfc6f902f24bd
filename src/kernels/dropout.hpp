#pragma once

#include <algorithm>
#include <cstdint>

#include "autodiff/core/into.hpp"
#include "core/splitmix.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// Element i of a mask is `scale` if its 32 random bits, halved, reach `threshold`, and otherwise
/// 0.
struct DropoutMask {
  std::uint64_t key;
  std::int32_t threshold;
  double scale;

  static constexpr std::uint32_t first_multiplier = 0x7feb352d;
  static constexpr std::uint32_t second_multiplier = 0x846ca68b;

  /// The rate is not NaN.
  static DropoutMask of(double rate, std::uint64_t key) {
    rate = std::clamp(rate, 0.0, 1.0);
    // Mixed, so that keys which a caller counts up give unrelated masks.
    std::uint64_t state = splitmix::seeded(key);
    return {splitmix::next(state), static_cast<std::int32_t>(std::min(rate * 0x1p31, 0x1p31 - 1)),
            rate < 1 ? 1 / (1 - rate) : 0};
  }

  /// Element `position` of the mask.
  [[nodiscard]] constexpr double operator[](Index position) const {
    const std::uint32_t drawn = bits(static_cast<std::uint32_t>(position), key_at(position));
    return static_cast<std::int32_t>(drawn >> 1) >= threshold ? scale : 0;
  }

  /// In attention, each head of each key's row has a mask of its own, over the queries' rows.
  [[nodiscard]] constexpr DropoutMask for_key(Index row, Index head, Index heads) const {
    return {key + static_cast<std::uint64_t>(row * heads + head) * 0x9e3779b97f4a7c15, threshold,
            scale};
  }

  /// The key for the 2^32 elements that share the upper half of their position.
  [[nodiscard]] constexpr std::uint64_t key_at(Index position) const {
    return key + (static_cast<std::uint64_t>(position) >> 32) * 0x9e3779b97f4a7c15;
  }

  /// One element's random bits: Chris Wellons's "lowbias32" mixer, whose
  /// constants these are, with half of the key entering before each of its rounds.
  static constexpr std::uint32_t bits(std::uint32_t position, std::uint64_t key) {
    std::uint32_t z = position ^ static_cast<std::uint32_t>(key);
    z = (z ^ (z >> 16)) * first_multiplier;
    z = (z ^ (z >> 15) ^ static_cast<std::uint32_t>(key >> 32)) * second_multiplier;
    return z ^ (z >> 16);
  }
};

struct DropoutKernels : KernelFamily {
  static const DropoutKernels& host();

  virtual void apply_mask(const Tensor& x, const DropoutMask& mask, Into y) const = 0;
};

}  // namespace autodiff
