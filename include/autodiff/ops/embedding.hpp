#pragma once

// Hashing, and looking up rows. Indices may have any integer type. A negative one means "no row":
// it adds nothing and gets no gradient. One past the table throws ValueError.

#include <cstdint>
#include <string_view>

#include "autodiff/core/into.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// An id for a word, as HashEmbed and SparseLinear take them: MurmurHash64A of its bytes with seed
/// 1, as in spaCy. Saved models depend on it, so it is the same in every version and on any
/// platform.
std::uint64_t hash_string(std::string_view text);

/// Row n is the sum of the rows of `table` (R, D) that row n of `indices` (N, K) names. Indices of
/// shape (N) are a plain lookup. The result has the layout of the indices.
Var gather_add(const Var& table, const Var& indices);

/// A copy of `table` (R, D) in which values[n] is added to row indices[n]; repeats accumulate.
/// `values` has the shape of `indices`, and a last axis of size D.
Var scatter_add(const Var& table, const Var& indices, const Var& values);

/// The result of `Ops::distinct_rows`.
struct DistinctRows {
  Tensor rows;     ///< Each distinct row once, in order of first appearance.
  Tensor inverse;  ///< For each row of the array, its place in `rows` (int64).
};

/// The part of `Ops` for hashing and looking up. Hashes are the same on every platform.
struct EmbeddingOps {
  /// MurmurHash3_x64_128 of each key's 8 bytes, bit for bit as in Thinc: integer keys (N) give
  /// uint32 (N, 4).
  static Tensor hash(const Tensor& keys, std::uint32_t salt);

  /// Those four hashes modulo `rows`, as int64, for one column of `keys` (N, C), or for keys (N).
  static Tensor hash_rows(const Tensor& keys, Index column, std::uint32_t salt, Index rows);

  /// MurmurHash64A of each run of n keys, as in Thinc: keys (N) give uint64 (N - n + 1), or nothing
  /// if n < 1.
  static Tensor ngrams(Index n, const Tensor& keys);

  /// The distinct rows of integer ids (N, ...). The size of the result depends on their values, so
  /// ids on a device are read by the host, which waits for them.
  static DistinctRows distinct_rows(const Tensor& ids);

  static Tensor gather_add(const Tensor& table, const Tensor& indices);

  /// The backprop of `gather_add`, for a table of `rows` rows.
  static void backprop_gather_add(const Tensor& dy, const Tensor& indices, Index rows, Into dtable);

  /// Adds the values to the table's rows in place.
  static void scatter_add(Tensor& table, const Tensor& indices, const Tensor& values);
  static void backprop_scatter_add(const Tensor& dy, const Tensor& indices, Into dtable,
                                   Into dvalues);
};

}  // namespace autodiff
