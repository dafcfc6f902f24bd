#include "autodiff/ops/activation.hpp"
#include "autodiff/ops/reduce.hpp"
#include "ops/linalg/matrices.hpp"

namespace autodiff {
namespace linalg {
namespace {

/// The gradient of the determinant.
struct CofactorsOp {
  static constexpr auto rule = Rule::by_hand;
  std::string_view name = "det";

  static Tensor forward(Forward& call, const Tensor& a) {
    Tensor c = empty_like(a);
    cofactors(a, c);
    keep_batch_layout(call, a);
    return c;
  }

  // A Hessian is symmetric, so both directions are the same map.
  Var tangent(const Tangents& call) const { return change(call, call.tangent()); }
  void adjoint(Adjoints& call, const Var& dc) const { call.add_grad(0, change(call, dc)); }

  static Var change(const RuleCall& call, const Var& e) {
    const Var &a = call.input(), &c = call.output();
    const Index n = a.shape(-1);
    if (n > 8 && is_well_conditioned(a.value(), c.value())) {
      const Var inverse_t = flipped(inverse("det", a));
      return sum(inverse_t * e, {-2, -1}, {.keepdims = true}) * c -
             matmul(matmul(c, flipped(e)), inverse_t);
    }
    // That formula cancels near a singular matrix. This one costs n times as much, but holds
    // everywhere: the cofactors of each row are linear in each other row.
    const Tensor is_row = eye(n, DType::boolean).reshape({n, n, 1});
    const Var replaced = where(is_row, expand_dims(e, -3), expand_dims(a, -3));
    return sum(where(is_row, 0, apply(CofactorsOp{}, replaced)), -3);
  }

  /// Whether the largest elements of each matrix and of its inverse have a modest product.
  static bool is_well_conditioned(const Tensor& a, const Tensor& c) {
    const auto largest = [](const Tensor& x) { return max(abs(x), {-2, -1}); };
    const double limit = a.dtype() == DType::f32 ? 1e3 : 1e5;
    const Var failures = logical_not(largest(a) * largest(c) < limit * abs(det(a)));
    return sum(failures).item() == 0;
  }
};

/// Gives the determinant or the logarithm of its magnitude, and then the sign.
struct DeterminantOp {
  static constexpr auto rule = Rule::by_hand;
  std::string_view name;
  bool logarithm;

  std::vector<Tensor> forward(Forward& call, const Tensor& a) const {
    check_square(Check(name), a);
    Tensor values = empty_like(a, batch_of(a.shape())), signs = empty_like(values);
    determinant(a, logarithm, values, signs);
    keep_batch_layout(call, a);
    return {values, signs};
  }

  void adjoint(Adjoints& call, std::span<const Var> dy) const {
    if (!dy[0].defined()) return;
    const Var& a = call.input();
    const Var slope = logarithm ? flipped(inverse(name, a)) : apply(CofactorsOp{}, a);
    call.add_grad(0, expand_dims(dy[0], {-2, -1}) * slope);
  }
};

}  // namespace
}  // namespace linalg

Var det(const Var& a) { return apply(linalg::DeterminantOp{"det", false}, a)[0]; }

SlogdetResult slogdet(const Var& a) {
  const std::vector<Var> results = apply(linalg::DeterminantOp{"slogdet", true}, a);
  return {detach(results[1]), results[0]};
}

}  // namespace autodiff
