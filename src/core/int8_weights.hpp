#pragma once

// A quantized weight is a float32 tensor in which each row, along the last axis, is small integers
// times one scale. Its storage keeps the scales until the next write. So every op can use it as it
// is, and those that gain from the integers can recover them exactly.
//
// Of each 8 columns, 0, 1, 4 and 5 are a group, and so are 2, 3, 6 and 7. In a group, the positive
// integers add up to at most 128, and the negative ones to at least -128. Its products with any
// four unsigned bytes then sum within 16 bits, which is how the host's kernel adds them.

#include <cstdint>
#include <span>

#include "autodiff/core/tensor.hpp"

namespace autodiff::int8 {

/// A weight's scales (rows), on the host; undefined unless it is quantized.
Tensor scales_of(const Tensor& weight);

/// Says that the weight's elements are quantized, with those scales.
void set_scales(const Tensor& weight, Tensor scales);

/// The weight on that device, still quantized if it was.
Tensor moved(const Tensor& weight, Device device);

/// The finest scales for a host tensor; undefined if a value is not finite.
Tensor choose_scales(const Tensor& weight);

/// A quantized copy of a host tensor.
Tensor rounded(const Tensor& weight, const Tensor& scales);

/// The integers of one quantized row.
void integers_of(std::span<const float> row, float scale, std::int8_t* integers);

/// A quantized weight from its int32 integers; undefined if those and the scales do not make one.
Tensor from_integers(const Tensor& integers, const Tensor& scales);

}  // namespace autodiff::int8
