#pragma once

// The one loop that moves strided elements. It gathers operands, scatters results, and makes
// slices and transposes.

#include <span>

#include "autodiff/core/into.hpp"
#include "kernels/strides.hpp"

namespace autodiff::strided {

/// An axis of a copy: its size, and its steps in the source and in the destination, in elements.
struct CopyAxis {
  Index size;
  Index from;
  Index to;
};

/// Copies the two innermost axes of a block.
using PlaneCopy = void (*)(const void* from, void* to, CopyAxis outer, CopyAxis inner);

/// Copies a block of any type, or adds a real one. It reorders its loops freely, so the block
/// should fit in cache unless its rows are long.
class BlockCopy {
 public:
  /// The axes come outermost first, and none is empty.
  void plan(std::span<const CopyAxis> axes, DType dtype, Write write);

  void operator()(const void* from, void* to) const { run(0, from, to); }

 private:
  void run(int axis, const void* from, void* to) const;

  PlaneCopy plane_;
  Index element_bytes_;
  int loops_;  // the plane's two axes follow them
  std::array<CopyAxis, Shape::max_rank> axes_;
};

/// The loops for one instruction set.
struct CopyLoops {
  static const CopyLoops& host();
  virtual ~CopyLoops() = default;

  [[nodiscard]] virtual PlaneCopy plane(CopyAxis outer, CopyAxis inner, DType dtype,
                                        Write write) const = 0;

  /// Row n of `to` is row rows[n] of the `count` in `from`, or zeros if that is negative. Returns
  /// false, and stops, at one that is too large.
  [[nodiscard]] virtual bool take(const void* from, Index count, std::span<const Index> rows,
                                  Index row_bytes, void* to) const = 0;
};

}  // namespace autodiff::strided
