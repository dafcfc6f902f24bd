#include "tagger/model/string_id.hpp"

#include <cstddef>

namespace tagger {
namespace {

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    value |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  }
  return value;
}

std::uint64_t shift_mix(std::uint64_t value) { return value ^ (value >> 47); }

}  // namespace

std::uint64_t string_id(std::string_view text) {
  constexpr std::uint64_t seed = 1;
  constexpr std::uint64_t multiplier = 0xc6a4a7935bd1e995;
  std::uint64_t hash = seed ^ (text.size() * multiplier);
  for (; text.size() >= 8; text.remove_prefix(8)) {
    const std::uint64_t block = shift_mix(little_endian(text.substr(0, 8)) * multiplier);
    hash = (hash ^ (block * multiplier)) * multiplier;
  }
  if (!text.empty()) hash = (hash ^ little_endian(text)) * multiplier;
  return shift_mix(shift_mix(hash) * multiplier);
}

}  // namespace tagger
