#pragma once

// The rules that both maxout ops apply to their pieces.

#include "autodiff/core/tensor.hpp"
#include "core/fail.hpp"

namespace autodiff {

/// Kernels count pieces in float32 lanes, which are exact up to here.
inline constexpr Index max_pieces = Index{1} << 24;

/// For host kernels.
inline void check_piece_range(const Tensor& which, Index pieces) {
  std::uint32_t largest = 0;  // a negative piece reads as a huge one
  for (const std::int32_t piece : which.values<std::int32_t>()) {
    largest = largest > static_cast<std::uint32_t>(piece) ? largest : piece;
  }
  if (largest >= pieces) {
    fail<ValueError>("which names piece {} of {}", static_cast<std::int32_t>(largest), pieces);
  }
}

}  // namespace autodiff
