#pragma once

#include "kernels/backend.hpp"

namespace autodiff {

/// A row of a table that gets more values than this sums them in float64.
inline constexpr Index most_narrow_terms = 256;

/// Keys are 64-bit integers of either sign. Indices are int64 (N, K), and a kernel that meets one
/// past the table reports it without writing anything.
struct EmbeddingKernels : KernelFamily {
  static const EmbeddingKernels& host();

  virtual void hash(const Tensor& keys, std::uint32_t salt, Tensor& hashes) const = 0;
  virtual void hash_rows(const Tensor& keys, Index column, std::uint32_t salt, Index rows,
                         Tensor& indices) const = 0;
  virtual void ngrams(Index n, const Tensor& keys, Tensor& hashes) const = 0;

  virtual void gather_add(const Tensor& table, const Tensor& indices, Into y) const = 0;

  /// Adds values[n] to each row that indices[n] names. A row sums its values in the order of n.
  virtual void scatter_add(const Tensor& values, const Tensor& indices, Into table) const = 0;
};

}  // namespace autodiff
