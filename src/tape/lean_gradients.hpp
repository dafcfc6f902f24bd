#pragma once

// Ways for the library's elementwise ops to move less memory in the backward sweep.
//
// The gradient of a sum is the same number all along the summed axes. It stays *compact*, a smaller
// tensor that broadcasts to its value's shape, if the op that made the value can read it so. Any
// other op gets it in full.

#include "autodiff/tape/op.hpp"

namespace autodiff {

namespace detail {
void allow_compact_gradient(const Var& y);
}

/// `apply`'s result, for an op whose backprop takes a compact dy.
inline Var taking_compact_dy(Var y) {
  constexpr Index least_size = 1024;  // below this, a full gradient is quicker to read
  if (y.tracked() && y.value().size() > least_size) detail::allow_compact_gradient(y);
  return y;
}

/// The shape of the op's result, which a compact dy does not tell.
const Shape& output_shape(const Backward& call);

/// Adds a gradient that broadcasts to a wanted input's shape. It may be kept, and later written to
/// if it has no other handle.
void add_compact_grad(Backward& call, std::size_t input, const Tensor& gradient);

/// As `call.grad(input)`, but allocated.
Into prepared_grad(Backward& call, std::size_t input);

/// The same, for a kernel that works element by element and is the last to read dy. If dy has no
/// other use and the input no gradient yet, the destination is dy itself.
Into grad_in_place_of(const Tensor& dy, Backward& call, std::size_t input);

/// Whether two inputs are one tracked value, as in x * x.
bool is_same_input(const Backward& call, std::size_t first, std::size_t second);

}  // namespace autodiff
