#pragma once

// What the broadcasting ops share.

#include <initializer_list>

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "ops/check.hpp"
#include "ops/promotion.hpp"

namespace autodiff {

/// The shape that NumPy broadcasts two shapes to.
Shape broadcast_shape(const Check& check, const Shape& a, const Shape& b);

bool broadcasts_to(const Shape& from, const Shape& to);

/// x summed over the axes along which `shape` broadcasts to it.
Var sum_to(const Var& x, const Shape& shape);

/// Sums a real gradient over the axes along which a prepared destination was broadcast.
void sum_back(const Tensor& gradient, Into destination, bool negate = false);

/// Gives `y` the layout of the inputs whose first axis is its own, and was not broadcast.
void keep_layout_of_rows(Forward& call, std::initializer_list<const Tensor*> inputs,
                         const Tensor& y);

}  // namespace autodiff
