#pragma once

// Sort and scan, through Thrust, on the device's stream and without waiting. They have a file to
// themselves because Thrust is slow to compile.

#include <cstdint>

#include "autodiff/core/device.hpp"
#include "autodiff/core/dtype.hpp"

namespace autodiff::gpu {

/// Sorts the keys, and the values along with them. Equal keys keep their order.
void stable_sort_by_key(Device device, std::uint32_t* keys, std::uint32_t* values, Index count);

/// Replaces each value by the largest so far.
void running_maximum(Device device, std::int32_t* values, Index count);

}  // namespace autodiff::gpu
