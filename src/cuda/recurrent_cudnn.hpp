#pragma once

// `RecurrentKernels` through cuDNN. In a build without it, all but `suits_cudnn` throw DeviceError.

#include "kernels/recurrent.hpp"

namespace autodiff::gpu {

/// cuDNN takes no size of 0, no sequence of over 65535 steps, and no array beyond 32-bit indices.
bool suits_cudnn(const CellLayer& layer);

Index cudnn_reserve_size(const CellLayer& layer, bool tf32);

void cudnn_forward(const CellLayer& layer, bool tf32, Tensor& y, CellState<Tensor>& final_state,
                   Tensor& reserve);

/// `tf32` must be what the forward pass had.
void cudnn_backprop(const CellLayer& layer, bool tf32, const Tensor& reserve, const Tensor& dy,
                    const CellState<Tensor>& dfinal, const CellLayerGradients& into);

}  // namespace autodiff::gpu
