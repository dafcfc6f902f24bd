#pragma once

// Sums, maxima and minima along the middle axis of a small, dense block.

#include "autodiff/core/into.hpp"
#include "kernels/strides.hpp"

namespace autodiff::strided {

/// Real sums run in float64, so float32 neither drifts nor overflows on the way. Sums also take
/// 64-bit integers. A maximum or a minimum is of reals, and is NaN if any of them is.
enum class Fold { sum, max, min };

/// One fold's loops for one type. A total takes at most 8 bytes.
struct Folder {
  /// Folds (outer, size, inner) values into (outer, inner) totals. With `onto`, the totals that
  /// are there take part.
  using Pass = void (*)(const void* values, Around sizes, void* totals, bool onto);

  Pass of_elements;
  Pass of_totals;

  /// As `of_elements` for sizes (1, rows, width), where the rows are `stride` apart.
  void (*of_spaced_rows)(const void* values, Index rows, Index stride, Index width, void* totals,
                         bool onto);

  /// Turns totals into elements. A real sum is divided by `divisor`.
  void (*finish)(const void* totals, Index count, double divisor, void* y, Write write);
};

/// The loops for one instruction set.
struct FoldLoops {
  static const FoldLoops& host();
  virtual ~FoldLoops() = default;

  [[nodiscard]] virtual Folder folder(Fold fold, DType dtype) const = 0;
};

}  // namespace autodiff::strided
