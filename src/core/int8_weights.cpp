#include "core/int8_weights.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "core/extras.hpp"
#include "core/parallel.hpp"

namespace autodiff::int8 {
namespace {

constexpr double largest_group = 128;

/// The largest sum of a group's values of one sign. It is not finite if a value is not.
template <class T>
double largest_sum(const T* row, Index width) {
  double largest = 0;
  for (Index first = 0; first < width; first += 8) {
    std::array<double, 2> totals{}, sizes{};
    for (Index i = 0; i < std::min<Index>(8, width - first); ++i) {
      const double value = row[first + i];
      totals[i / 2 % 2] += value;
      sizes[i / 2 % 2] += std::abs(value);
    }
    if (!std::isfinite(sizes[0] + sizes[1])) return sizes[0] + sizes[1];
    largest = std::max({largest, sizes[0] + std::abs(totals[0]), sizes[1] + std::abs(totals[1])});
  }
  return largest / 2;
}

float steps_in(float value, float inverse_scale) {
  constexpr float rounder = 0x1.8p23F;  // leaves no bits for a fraction
  return (value * inverse_scale + rounder) - rounder;
}

float inverse_of(float scale) { return scale > 0 ? 1 / scale : 0; }

void for_rows(const Tensor& weight, FunctionRef<void(Index)> body) {
  const Index width = weight.shape(-1);
  parallel_for(weight.size() / width, row_grain(width), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) body(row);
  });
}

}  // namespace

Tensor scales_of(const Tensor& weight) {
  const auto& storage = *detail::TensorAccess::block(weight).storage;
  const detail::TensorExtras* extras = storage.extras.load(std::memory_order_acquire);
  if (extras == nullptr || !extras->scales.defined() || extras->scales_version != storage.version) {
    return {};
  }
  const bool has_all_rows = weight.size() == storage.size && weight.rank() >= 2 &&
                            weight.shape(-1) * extras->scales.size() == storage.size;
  return has_all_rows && !may_change_unseen(weight) ? extras->scales : Tensor();
}

void set_scales(const Tensor& weight, Tensor scales) {
  auto& storage = *detail::TensorAccess::block(weight).storage;
  detail::TensorExtras& extras = detail::extras_of(storage);
  extras.scales = std::move(scales);
  extras.scales_version = storage.version;
}

Tensor moved(const Tensor& weight, Device device) {
  if (weight.device() == device) return weight;
  Tensor copy = weight.to(device);
  if (Tensor scales = scales_of(weight); scales.defined()) set_scales(copy, std::move(scales));
  return copy;
}

Tensor choose_scales(const Tensor& weight) {
  const Index width = weight.shape(-1);
  Tensor result = empty({weight.size() / width});
  const std::span scales(output<float>(result), result.size());
  for_rows(weight, [&](Index row) {
    const std::span<const float> values(input<float>(weight) + row * width, width);
    // Rounding may add a half to each of a group's four.
    const double finest = largest_sum(values.data(), width) / (largest_group - 2);
    // The largest value is kept exactly, and so are all if they are of one size.
    float largest = 0;
    for (const float value : values) largest = std::max(largest, std::abs(value));
    const auto scale = static_cast<float>(
        finest > 0 && std::isfinite(finest) ? largest / std::floor(largest / finest) : finest);
    scales[row] = scale < std::numeric_limits<float>::min() ? 0 : scale;
  });
  return std::ranges::all_of(scales, [](float scale) { return std::isfinite(scale); }) ? result
                                                                                       : Tensor();
}

Tensor rounded(const Tensor& weight, const Tensor& scales) {
  const Index width = weight.shape(-1);
  Tensor result = empty_like(weight);
  const float* from = input<float>(weight);
  float* to = output<float>(result);
  for_rows(weight, [&](Index row) {
    const float scale = input<float>(scales)[row], inverse = inverse_of(scale);
    for (Index i = row * width; i < (row + 1) * width; ++i)
      to[i] = steps_in(from[i], inverse) * scale;
  });
  set_scales(result, scales);
  return result;
}

void integers_of(std::span<const float> row, float scale, std::int8_t* integers) {
  const float inverse = inverse_of(scale);
  for (const float value : row) *integers++ = static_cast<std::int8_t>(steps_in(value, inverse));
}

Tensor from_integers(const Tensor& integers, const Tensor& scales) {
  if (integers.dtype() != DType::i32 || integers.rank() < 2 || integers.size() == 0 ||
      scales.dtype() != DType::f32 ||
      scales.shape() != Shape{integers.size() / integers.shape(-1)}) {
    return {};
  }
  const Index width = integers.shape(-1);
  Tensor weight = empty(integers.shape());
  for (Index row = 0; row < scales.size(); ++row) {
    const std::int32_t* from = input<std::int32_t>(integers) + row * width;
    const float scale = input<float>(scales)[row];
    if (scale != 0 && !(std::isnormal(scale) && scale > 0)) return {};
    if (largest_sum(from, width) > largest_group) return {};
    float* to = output<float>(weight) + row * width;
    for (Index i = 0; i < width; ++i) to[i] = static_cast<float>(from[i]) * scale;
    if (!std::all_of(to, to + width, [](float value) { return std::isfinite(value); })) return {};
  }
  set_scales(weight, scales);
  return weight;
}

}  // namespace autodiff::int8
