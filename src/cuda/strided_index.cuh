#pragma once

#include "cuda/launch.cuh"
#include "kernels/strides.hpp"

namespace autodiff::gpu {

/// Where each element of a block lies in a tensor. Axes are merged where they can be, so that a
/// contiguous or a scalar operand needs no division.
class StridedIndex {
 public:
  StridedIndex(const Shape& block, const Strides& strides) {
    const Walk walk(block, strides, strides);
    rank_ = walk.rank;
    sizes_ = walk.sizes;
    strides_ = walk.first;
  }

  __device__ Index operator[](Index element) const {
    Index at = strides_.offset;
    for (int axis = rank_ - 1; axis > 0; element /= sizes_[axis--]) {
      at += element % sizes_[axis] * strides_.steps[axis];
    }
    return at + element * strides_.steps[0];
  }

 private:
  int rank_;
  PerAxis sizes_;
  Strides strides_;
};

/// An operand that can be read at every element of a result that it broadcasts to.
template <class T>
class Spread {
 public:
  Spread(const Tensor& x, const Shape& shape)
      : data_(input<T>(x)), places_(shape, strides_of(x.shape(), shape.rank())) {}

  __device__ T operator[](Index element) const { return data_[places_[element]]; }

 private:
  const T* data_;
  StridedIndex places_;
};

/// Calls `body(T{})` with an unsigned type of the element's size, for kernels that only move bits.
template <class Body>
void with_bits_type(DType dtype, const Body& body) {
  if (size_of(dtype) == 1) return body(std::uint8_t{});
  size_of(dtype) == 4 ? body(std::uint32_t{}) : body(std::uint64_t{});
}

}  // namespace autodiff::gpu
