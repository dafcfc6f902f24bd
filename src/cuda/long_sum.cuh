#pragma once

#include "cuda/context.hpp"

namespace autodiff::gpu {

/// A sum by one thread. Its error would grow with its length, so every 64 terms make a block, and
/// every 64 blocks a larger one. This needs no float64, which most GPUs do slowly.
template <class Value>
class LongSum {
 public:
  __device__ void add(Value term) {
    terms_ = terms_ + term;
    if (++count_ % 64 != 0) return;
    blocks_ = blocks_ + terms_;
    terms_ = {};
    if (count_ % (64 * 64) != 0) return;
    rest_ = rest_ + blocks_;
    blocks_ = {};
  }

  [[nodiscard]] __device__ Value total() const { return terms_ + blocks_ + rest_; }

 private:
  Value terms_{};
  Value blocks_{};
  Value rest_{};
  unsigned count_ = 0;
};

}  // namespace autodiff::gpu
