#include "cpu/repeated_rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/access.hpp"
#include "kernels/murmur.hpp"

namespace autodiff {
namespace {

constexpr int max_probes = 4;

// The first elements distinguish most rows, so the rest need not be read.
std::uint64_t hash_of_start(const char* row, std::size_t bytes) {
  std::array<std::uint64_t, 2> start{};
  std::memcpy(start.data(), row, std::min(bytes, sizeof(start)));
  return murmur2_64(start.data(), std::ssize(start));
}

}  // namespace

RepeatedRows::RepeatedRows(const Tensor& x) {
  if (x.size() == 0) return;
  const std::size_t bytes = x.shape(1) * size_of(x.dtype());
  const char* data = input<char>(x);
  sets_.assign(x.shape(0), -1);
  std::vector<std::int32_t> seen(std::bit_ceil(2 * sets_.size()), -1);
  for (std::int32_t row = 0; row < x.shape(0); ++row) {
    const std::uint64_t hash = hash_of_start(data + row * bytes, bytes);
    for (int probe = 0; probe < max_probes; ++probe) {
      std::int32_t& earlier = seen[(hash + probe) & (seen.size() - 1)];
      if (earlier < 0) {
        earlier = row;
        break;
      }
      if (std::memcmp(data + row * bytes, data + earlier * bytes, bytes) != 0) continue;
      if (sets_[earlier] < 0) {
        sets_[earlier] = static_cast<std::int32_t>(examples_.size());
        examples_.push_back(earlier);
      }
      sets_[row] = sets_[earlier];
      break;
    }
  }
}

}  // namespace autodiff
