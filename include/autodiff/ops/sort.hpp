#pragma once

// Ordering along one axis, for any dtype. Equal elements keep their order, in either direction. -0
// equals 0, and NaN is larger than everything: last when ascending, and first when descending.

#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The direction of `sort` and `argsort`.
struct SortOptions {
  bool descending = false;  ///< Put the largest first.
};

/// The elements in order.
Var sort(const Var& x, int axis = -1, const SortOptions& options = {});

/// The int64 positions that the sorted elements come from.
Var argsort(const Var& x, int axis = -1, const SortOptions& options = {});

/// Which end `topk` takes.
struct TopKOptions {
  bool largest = true;  ///< Take the largest elements, or else the smallest.
};

/// The result of `topk`: `const auto [values, indices] = topk(x, 5);`.
struct TopK {
  Var values;   ///< The most extreme first.
  Var indices;  ///< Their int64 positions along the axis.
};

/// The k largest elements along an axis, which must have that many. It does not sort the others.
TopK topk(const Var& x, Index k, int axis = -1, const TopKOptions& options = {});

}  // namespace autodiff
