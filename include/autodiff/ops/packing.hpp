#pragma once

// Conversions between lists of sequences, ragged batches and padded batches, of any dtype.
// Sequences agree in dtype, rank and every size but the first. Padding is zero, and its gradient is
// dropped.

#include <vector>

#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The gaps that `flatten` leaves, and what it makes of an empty list.
struct FlattenOptions {
  /// Zero rows before each sequence that is not empty, and after the last of them.
  Index pad = 0;

  /// An empty list gives a tensor of this rank and of `dtype_if_empty`, whose sizes are all 0.
  int rank_if_empty = 2;
  DType dtype_if_empty = DType::f32;
};

/// Joins along axis 0. Without padding the result is a ragged batch.
Var flatten(const std::vector<Var>& sequences, const FlattenOptions& options = {});

/// The inverse of `flatten`; by default, the sequences of a ragged batch.
std::vector<Var> unflatten(const Var& x, const Layout& lengths = {}, Index pad = 0);

/// A list or a ragged batch as (B, T, ...). T is the longest length, rounded up to a multiple of
/// `round_to`. A list must not be empty.
Var pad(const std::vector<Var>& sequences, Index round_to = 1);
Var pad(const Var& batch, Index round_to = 1);

/// The inverses of `pad`: sequence b is the first lengths[b] rows of x[b]. `unpad` gives a list,
/// and `unpad_ragged` a ragged batch.
std::vector<Var> unpad(const Var& x, const Layout& lengths);
Var unpad_ragged(const Var& x, const Layout& lengths);

/// As `pad`, but into a shape (B, T, ...) that may have room to spare in its first two axes.
Var insert_into(const Shape& shape, const std::vector<Var>& sequences);

/// A time-major batch, sorted by falling length; of equal lengths the later sequence comes first.
/// `Data` is Var or Tensor, and the vectors are int32, on the host.
template <class Data>
struct Padded {
  Data data;         ///< (T, B, ...)
  Tensor size_at_t;  ///< How many sequences are longer than t.
  Tensor lengths;    ///< Of each column.
  Tensor indices;    ///< Each column's place in the list.
};

/// Sorts and pads a list of sequences; `padded2list` gives the list back, in its first order.
Padded<Var> list2padded(const std::vector<Var>& sequences);
std::vector<Var> padded2list(const Padded<Var>& padded);

/// The kernels of the conversions of batches, in `Ops`. Each op's backprop is its inverse.
struct PackingOps {
  static Tensor flatten(const std::vector<Tensor>& sequences, const FlattenOptions& options = {});
  static std::vector<Tensor> unflatten(const Tensor& x, const Layout& lengths, Index pad = 0);
  static Tensor pad(const std::vector<Tensor>& sequences, Index round_to = 1);
  static std::vector<Tensor> unpad(const Tensor& x, const Layout& lengths);
  static Tensor insert_into(const Shape& shape, const std::vector<Tensor>& sequences);
  static Padded<Tensor> list2padded(const std::vector<Tensor>& sequences);
  static std::vector<Tensor> padded2list(const Padded<Tensor>& padded);
};

}  // namespace autodiff
