#include "testing/scales.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace autodiff {
namespace {

double largest_finite(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

/// 0 for the first `digits` powers of ten below `largest`, and so on. Zeros have their own.
int band_of(double value, double largest, int digits) {
  if (value == 0 || !std::isfinite(value)) return -1;
  return static_cast<int>((std::log10(largest) - std::log10(std::abs(value))) / digits);
}

}  // namespace

std::vector<double> scales_of(std::span<const double> values) {
  const double largest = largest_finite(values);
  const double fallback = std::isnormal(largest) ? std::min(largest, 1.0) : 1;
  std::vector<double> scales(values.size());
  std::ranges::transform(values, scales.begin(), [&](double value) {
    return std::isnormal(value) ? std::abs(value) : fallback;
  });
  return scales;
}

std::vector<std::vector<Index>> group_by_scale(std::span<const double> scales,
                                               std::span<const double> gradient) {
  std::vector<double> effects(scales.size());
  std::ranges::transform(scales, gradient, effects.begin(), std::multiplies());
  const double largest_scale = largest_finite(scales);
  const double largest_effect = largest_finite(effects);
  std::map<std::pair<int, int>, std::vector<Index>> bands;
  for (Index i = 0; i < std::ssize(scales); ++i) {
    bands[{band_of(scales[i], largest_scale, 6), band_of(effects[i], largest_effect, 2)}].push_back(
        i);
  }
  std::vector<std::vector<Index>> groups;
  groups.reserve(bands.size());
  for (auto& band : bands) groups.push_back(std::move(band.second));
  return groups;
}

}  // namespace autodiff
