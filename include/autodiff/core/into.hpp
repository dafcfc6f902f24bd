#pragma once

// The destinations of backprop kernels.

#include "autodiff/core/tensor.hpp"

namespace autodiff {

/// Whether a kernel replaces what its destination holds, or adds to it.
enum class Write : bool {
  overwrite,  ///< y = result.
  add,        ///< y += result.
};

/// Where a backprop kernel puts one gradient. Make one with `overwrite` or `add_to`, or pass `{}`
/// for a gradient that is not wanted. An undefined tensor is allocated; any other must have the
/// gradient's shape and type, and must not overlap the kernel's other operands.
struct Into {
  Tensor* tensor = nullptr;        ///< Null if the gradient is not wanted.
  Write write = Write::overwrite;  ///< What becomes of its old elements.

  /// Whether the gradient is wanted.
  explicit operator bool() const { return tensor != nullptr; }
};

/// A destination whose elements are replaced.
inline Into overwrite(Tensor& tensor) { return {&tensor, Write::overwrite}; }

/// A destination that is added to. An undefined tensor counts as zeros.
inline Into add_to(Tensor& tensor) {
  return {&tensor, tensor.defined() ? Write::add : Write::overwrite};
}

}  // namespace autodiff
