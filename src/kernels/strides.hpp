#pragma once

// Descriptions of where a block's elements lie in a tensor, for every backend.

#include <array>

#include "autodiff/core/shape.hpp"

namespace autodiff {

using PerAxis = std::array<Index, Shape::max_rank>;

/// Element (i, j, ...) of a block lies at offset + i * steps[0] + j * steps[1] + ...
struct Strides {
  PerAxis steps{};
  Index offset = 0;

  friend bool operator==(const Strides&, const Strides&) = default;
};

/// For a tensor of shape `own` that is read as one of rank `rank`. Axes that it lacks, or that have
/// size 1, get step 0, so they broadcast.
inline Strides strides_of(const Shape& own, int rank) {
  Strides strides;
  Index step = 1;
  for (int back = 1; back <= own.rank(); ++back) {
    strides.steps[rank - back] = own[-back] == 1 ? 0 : step;
    step *= own[-back];
  }
  return strides;
}

inline Strides strides_of(const Shape& own) { return strides_of(own, own.rank()); }

/// One walk through two tensors, with as few axes as describe it, but at least one.
struct Walk {
  Walk(const Shape& block, const Strides& in_first, const Strides& in_second) {
    first.offset = in_first.offset;
    second.offset = in_second.offset;
    for (int axis = 0; axis < block.rank(); ++axis) {
      const Index size = block[axis];
      if (size == 1) continue;
      const bool continues = rank > 0 && first.steps[rank - 1] == size * in_first.steps[axis] &&
                             second.steps[rank - 1] == size * in_second.steps[axis];
      if (!continues) sizes[rank++] = 1;
      sizes[rank - 1] *= size;
      first.steps[rank - 1] = in_first.steps[axis];
      second.steps[rank - 1] = in_second.steps[axis];
    }
    if (rank == 0) sizes[rank++] = 1;
  }

  int rank = 0;
  PerAxis sizes{};
  Strides first;
  Strides second;
};

/// A tensor seen as (outer, size, inner), around one axis or a run of them.
struct Around {
  Index outer;
  Index size;
  Index inner;
};

/// Around the axes [begin, end).
inline Around around(const Shape& shape, int begin, int end) {
  Around result{1, 1, 1};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    (axis < begin ? result.outer : axis < end ? result.size : result.inner) *= shape[axis];
  }
  return result;
}

}  // namespace autodiff
