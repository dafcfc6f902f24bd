#pragma once

// 8-bit inference.

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// Rounds a float32 model's matrices, in place, to 8-bit integers times a scale for each row: the
/// parameters named "weight" or "weight_...", but for the smallest. `save` then stores them in a
/// quarter of the space. Where it is faster and no derivative is wanted, `affine`, `window_maxout`
/// and the recurrences multiply by them in 8 bits. A weight that is written to is an ordinary one
/// again. Throws TypeError for float64 and ValueError for a weight that is not finite, and then
/// changes nothing.
void quantize(const Model& model);

}  // namespace autodiff
