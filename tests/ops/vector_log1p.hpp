#pragma once

#include "autodiff/core/create.hpp"

namespace autodiff {

/// The kernels' log1p on the instruction set in use. No op exposes its whole range.
Tensor vector_log1p(const Tensor& x);

}  // namespace autodiff
