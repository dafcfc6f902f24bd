#pragma once

// Reductions over axes. Those over each sequence of a ragged batch are in pooling.hpp.

#include <concepts>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "autodiff/core/into.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The axes to reduce: all of them (`{}`), one (`-1`) or several (`{0, 2}`).
struct Axes {
  Axes() = default;
  Axes(int axis) : Axes({axis}) {}
  Axes(std::initializer_list<int> axes) : listed(axes) {}
  Axes(std::vector<int> axes) : listed(std::move(axes)) {}
  template <std::floating_point T>
  Axes(T) = delete;  // the larger of x and a number is maximum(x, 0.5), not max(x, 0.5)

  std::optional<std::vector<int>> listed;  ///< Without a value, all axes.
};

/// The shape of a reduction's result.
struct ReduceOptions {
  /// Keep each reduced axis, with size 1, so that the result broadcasts against the input.
  bool keepdims = false;
};

/// The sum over the axes. Reals are added up in float64. Integers and bool give int64, but uint64
/// stays as it is.
Var sum(const Var& x, const Axes& axes = {}, const ReduceOptions& options = {});

/// The mean over the axes. Integers and bool give float32. The mean of nothing is 0.
Var mean(const Var& x, const Axes& axes = {}, const ReduceOptions& options = {});

/// The largest (`max`) or smallest (`min`) element over the axes. NaN propagates. The first extreme
/// in row-major order takes the whole gradient. A reduced axis of size 0 throws ShapeError.
Var max(const Var& x, const Axes& axes = {}, const ReduceOptions& options = {});
Var min(const Var& x, const Axes& axes = {}, const ReduceOptions& options = {});

/// The int64 position of the first maximum (`argmax`) or minimum (`argmin`) along one axis, or of
/// the first NaN.
Var argmax(const Var& x, int axis = -1, const ReduceOptions& options = {});
Var argmin(const Var& x, int axis = -1, const ReduceOptions& options = {});

/// The kernels of the reductions over axes, in `Ops`. A backprop takes dy with or without the
/// reduced axes.
struct ReduceOps {
  static Tensor sum(const Tensor& x, const Axes& axes = {}, const ReduceOptions& options = {});
  static Tensor mean(const Tensor& x, const Axes& axes = {}, const ReduceOptions& options = {});
  static Tensor max(const Tensor& x, const Axes& axes = {}, const ReduceOptions& options = {});
  static Tensor min(const Tensor& x, const Axes& axes = {}, const ReduceOptions& options = {});
  static Tensor argmax(const Tensor& x, int axis = -1, const ReduceOptions& options = {});
  static Tensor argmin(const Tensor& x, int axis = -1, const ReduceOptions& options = {});

  static void backprop_sum(const Tensor& dy, const Shape& x, const Axes& axes, Into dx);
  static void backprop_mean(const Tensor& dy, const Shape& x, const Axes& axes, Into dx);
  static void backprop_max(const Tensor& dy, const Tensor& x, const Axes& axes, Into dx);
  static void backprop_min(const Tensor& dy, const Tensor& x, const Axes& axes, Into dx);
};

}  // namespace autodiff
