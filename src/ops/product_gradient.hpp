#pragma once

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/tape/rule.hpp"
#include "ops/combine.hpp"

namespace autodiff {

/// Delivers p^T q, for two matrices with the same rows, as the gradient of a wanted input. The
/// products for a weight that is used at many steps become one, over all their rows.
void add_product_grad(Adjoints& call, std::size_t input, const Var& p, const Var& q);

/// `affine` for rules: it never rounds x for a quantized weight.
Var exact_affine(const Var& x, const Var& weight, const Var& bias = {});

/// x with its leading axes merged.
Var as_rows(const Var& x);

/// The tangent of a product, `times(a, b)`, of a call's first two inputs; undefined if neither
/// moves.
template <class Times>
Var product_tangent(const Tangents& call, const Times& times) {
  const Var left = call.has(0) ? times(call.tangent(0), call.input(1)) : Var();
  const Var right = call.has(1) ? times(call.input(0), call.tangent(1)) : Var();
  return plus(left, right);
}

}  // namespace autodiff
