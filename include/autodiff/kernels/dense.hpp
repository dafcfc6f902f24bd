#pragma once

// What the ops of ops/dense.hpp share with their kernels.

namespace autodiff {

/// Which operands `gemm` transposes.
struct GemmOptions {
  bool transpose_a = false;  ///< Use a^T.
  bool transpose_b = false;  ///< Use b^T.
};

}  // namespace autodiff
