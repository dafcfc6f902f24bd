#pragma once

// NumPy's ways to change an array's shape, for any dtype. Those that only add or remove axes of
// size 1 are views, as `reshape` is, and so is `ravel`.

#include <array>
#include <vector>

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/reduce.hpp"

namespace autodiff {

/// Removes the axes, which must have size 1; by default, all that have.
Var squeeze(const Var& x, const Axes& axes = {});

/// Adds axes of size 1, which are numbered as in the result. `expand_dims` takes one or several,
/// and `unsqueeze` one.
Var expand_dims(const Var& x, const Axes& axes);
Var unsqueeze(const Var& x, int axis);

/// All elements as a vector.
Var ravel(const Var& x);

/// Exchanges two axes.
Var swapaxes(const Var& x, int first, int second);

/// Makes axis `source` the result's axis `destination`. The others keep their order.
Var moveaxis(const Var& x, int source, int destination);

/// Axis k of the result is axis `order[k]` of x, as in `transpose`.
Var permute(const Var& x, const std::vector<int>& order);

/// The slices along an axis, without that axis: the inverse of `stack`.
std::vector<Var> unstack(const Var& x, int axis = 0);

/// Reverses the order along the axes; by default, along all.
Var flip(const Var& x, const Axes& axes = {});

/// Moves the elements `shift` places on, and those that pass the end to the start. Without an axis,
/// they move in row-major order.
Var roll(const Var& x, Index shift);
Var roll(const Var& x, Index shift, int axis);
Var roll(const Var& x, const std::vector<Index>& shifts, const std::vector<int>& axes);

/// How many elements `pad` adds to one axis. Neither number may be negative.
struct PadWidth {
  Index before;  ///< At the start.
  Index after;   ///< At the end.
};

/// Surrounds x with a value: `pad(x, {{1, 1}, {0, 2}})`. As in NumPy, there is a pair of widths for
/// each axis, first to last, or one pair for all.
Var pad(const Var& x, const std::vector<PadWidth>& widths, double value = 0);

/// Copies of x side by side, `repeats[k]` along axis k. If the ranks differ, the shorter of the two
/// gets leading 1s. This is PyTorch's `repeat` too.
Var tile(const Var& x, const std::vector<Index>& repeats);

/// Each slice along an axis several times in a row, as in PyTorch's `repeat_interleave`. Without an
/// axis, each element of `ravel(x)`. An integer vector gives each slice a count of its own, and is
/// read by the host.
Var repeat(const Var& x, Index repeats);
Var repeat(const Var& x, Index repeats, int axis);
Var repeat(const Var& x, const Var& repeats, int axis);

/// Each element less the one before it along an axis, `n` times over. For bool, whether they
/// differ.
Var diff(const Var& x, Index n = 1, int axis = -1);

/// The order of a grid's first two axes.
enum class GridIndexing : bool {
  xy,  ///< The first vector runs along the columns: NumPy's default.
  ij,  ///< Vector k runs along axis k: PyTorch's default.
};

/// Each vector, repeated over the grid that all span: `const auto [u, v] = meshgrid(x, y);`.
std::vector<Var> meshgrid(const std::vector<Var>& vectors,
                          GridIndexing indexing = GridIndexing::xy);
std::array<Var, 2> meshgrid(const Var& x, const Var& y, GridIndexing indexing = GridIndexing::xy);

}  // namespace autodiff
