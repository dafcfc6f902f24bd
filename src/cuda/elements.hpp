#pragma once

// The kernels that tensors themselves need. See DeviceBackend.

#include "autodiff/core/tensor.hpp"

namespace autodiff::gpu {

void convert_elements(const Tensor& source, Tensor& destination);
void fill_elements(Tensor& tensor, double value);
void mark_elements(const Tensor& indices, Tensor& marks);

}  // namespace autodiff::gpu
