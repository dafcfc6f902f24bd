#pragma once

#include "autodiff/core/into.hpp"
#include "kernels/backend.hpp"
#include "kernels/strides.hpp"

namespace autodiff {

/// The indices that an axis takes.
struct IndexRange {
  static constexpr const char* complaint = "index {} is outside an axis of size {}";

  /// Where an index points, if `holds` that place.
  [[nodiscard]] constexpr Index place(Index index) const {
    return index < 0 ? index + wrap : index;
  }
  [[nodiscard]] constexpr bool holds(Index place) const {
    return static_cast<std::uint64_t>(place) < static_cast<std::uint64_t>(size);
  }

  Index size;
  Index wrap;  ///< The size if negative indices count from the end, and otherwise 0.
};

/// Pairs element (o, k, i) of (outer, count, inner) values with element (o, indices[o, k, i], i) of
/// an (outer, range.size, inner) tensor x.
struct Picks {
  Index outer;
  Index count;
  Index inner;
  IndexRange range;
  Tensor indices;  ///< int64 (outer or 1, count, inner or 1)
};

/// Every kernel reports an index out of range, and may have written a part of its result by then.
struct SelectKernels : KernelFamily {
  static const SelectKernels& host();

  /// The int64 indices as places, none of them negative.
  virtual void resolve(const Tensor& indices, IndexRange range, Tensor& places) const = 0;

  /// Copies the picked elements, of any dtype.
  virtual void gather(const Tensor& x, const Picks& picks, Tensor& values) const = 0;

  /// Writes or adds the values to their places in the order of k, and leaves the rest of x alone.
  /// It does not add bool.
  virtual void scatter(const Tensor& values, const Picks& picks, Write write, Tensor& x) const = 0;
};

}  // namespace autodiff
