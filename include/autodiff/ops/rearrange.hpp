#pragma once

// Ops that only move elements, of any dtype. All but `reshape` copy.

#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "autodiff/core/into.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The same elements in the same order. One size may be -1, and is then worked out.
Var reshape(const Var& x, std::initializer_list<Index> sizes);
Var reshape(const Var& x, std::span<const Index> sizes);
Var reshape(const Var& x, const Shape& shape);

/// x repeated along the axes that it lacks or has once, as NumPy broadcasts it. Arithmetic needs no
/// such copy.
Var broadcast_to(const Var& x, const Shape& shape);

/// Axis k of the result is axis `order[k]` of x. By default the axes are reversed.
Var transpose(const Var& x, const std::vector<int>& order = {});

/// Python's `start:stop:step` along one axis: negative positions count from the end, positions past
/// an end are clamped, and a negative step walks backwards.
struct SliceOptions {
  int axis = 0;  ///< The axis to cut.
  /// The first position; by default, the end that `step` walks from.
  std::optional<Index> start = {};
  std::optional<Index> stop = {};  ///< The first position left out; by default, none is.
  Index step = 1;                  ///< The distance between positions, which must not be 0.
};

/// A copy of some positions along one axis.
Var slice(const Var& x, const SliceOptions& options);

/// Joins one or more values that agree in dtype and in every other size. Ragged batches joined
/// along axis 0 give a batch of all their sequences.
Var concat(std::span<const Var> parts, int axis = 0);
Var concat(std::span<const Tensor> parts, int axis = 0);
Var concat(std::initializer_list<Var> parts, int axis = 0);

/// Joins values of one shape along a new axis.
Var stack(std::span<const Var> parts, int axis = 0);
Var stack(std::span<const Tensor> parts, int axis = 0);
Var stack(std::initializer_list<Var> parts, int axis = 0);

/// Cuts an axis into parts of the given sizes, or into `count` equal parts.
std::vector<Var> split(const Var& x, std::span<const Index> sizes, int axis = 0);
std::vector<Var> split(const Var& x, std::initializer_list<Index> sizes, int axis = 0);
std::vector<Var> split(const Var& x, Index count, int axis = 0);

/// `repeats` copies side by side: (..., D) gives (..., repeats * D).
Var tile(const Var& x, Index repeats);

/// The rows of x (R, ...) that integer `indices` of any shape name, with the layout of the indices.
/// A negative index gives a row of zeros; one past the end throws ValueError.
Var take(const Var& x, const Var& indices);

/// Converts as `Tensor::to` does. Gradients flow between the two real types.
Var cast(const Var& x, DType dtype);

/// The kernels of the rearranging ops, in `Ops`.
struct RearrangeOps {
  static Tensor transpose(const Tensor& x, const std::vector<int>& order = {});
  static void backprop_transpose(const Tensor& dy, const std::vector<int>& order, Into dx);

  static Tensor slice(const Tensor& x, const SliceOptions& options);
  static void backprop_slice(const Tensor& dy, const Shape& x, const SliceOptions& options,
                             Into dx);

  /// The kernel of `concat`.
  static Tensor concat(std::span<const Tensor> parts, int axis = 0);
  /// The backprop of `concat`, whose parts had these `sizes` along the axis.
  static void backprop_concat(const Tensor& dy, std::span<const Index> sizes, int axis,
                              std::span<const Into> dparts);

  static std::vector<Tensor> split(const Tensor& x, std::span<const Index> sizes, int axis = 0);
  static void backprop_split(std::span<const Tensor> dparts, int axis, Into dx);

  static Tensor tile(const Tensor& x, Index repeats);
  static void backprop_tile(const Tensor& dy, const Shape& x, Index repeats, Into dx);

  static Tensor take(const Tensor& x, const Tensor& indices);
  static void backprop_take(const Tensor& dy, const Shape& x, const Tensor& indices, Into dx);
};

}  // namespace autodiff
