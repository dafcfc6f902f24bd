#pragma once

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// `core`, then LayerNorm and Dropout if they are asked for. The core's parameters keep their own
/// names, and the norm's go under "norm". Fusion sees the parts as steps of the enclosing chain.
Model with_norm_and_dropout(Model core, bool normalize, double dropout);

}  // namespace autodiff
