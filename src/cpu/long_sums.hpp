#pragma once

// A float32 sum rounds each term to the size of the total, so its error grows with its length: a
// million equal terms are off by 1%. Kernels therefore sum short blocks of terms in registers, and
// add those to sums that a `LongSums` watches over.

#include "autodiff/core/into.hpp"

namespace autodiff {

/// Every 64 blocks, it moves a matrix of running sums into float64 totals and leaves zeros. The
/// totals come back when it is destroyed. Fewer blocks cost nothing.
template <class T>
class LongSums {
 public:
  /// Null sums are left alone.
  LongSums(T* sums, Index rows, Index columns, Index stride)
      : sums_(sums), rows_(sums != nullptr ? rows : 0), columns_(columns), stride_(stride) {}
  LongSums(T* sums, Index size) : LongSums(sums, 1, size, size) {}
  LongSums(const LongSums&) = delete;
  LongSums& operator=(const LongSums&) = delete;

  ~LongSums() {
    if (totals_.defined()) give_back();
  }

  /// Comes before each block. All blocks but the first must add to the sums.
  void next_block() {
    if (blocks_ > 0 && blocks_ % 64 == 0) take();
    ++blocks_;
  }

 private:
  void take();
  void give_back();

  T* sums_;
  Index rows_;
  Index columns_;
  Index stride_;
  Index blocks_ = 0;
  Tensor totals_;
};

}  // namespace autodiff
