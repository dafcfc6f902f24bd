// Linear systems, and the Cholesky factor.

#include "ops/linalg/matrices.hpp"

namespace autodiff {
namespace linalg {
namespace {

Tensor empty_solution(Forward& call, const Tensor& a, const Tensor& b) {
  const Shape batch = broadcast_shape(Check("solve"), batch_of(a.shape()), batch_of(b.shape()));
  Tensor x = empty_like(b, batched(batch, {b.shape(-2), b.shape(-1)}));
  call.drop_layout();
  if (x.rank() > 2) keep_layout_of_rows(call, {&a, &b}, x);
  return x;
}

/// The gradient of the matrix in a x = b, or in aᵀ x = b, given that of b.
Var matrix_gradient(const Var& db, const Var& x, bool transpose) {
  return transpose ? matmul(x, flipped(-db)) : matmul(-db, flipped(x));
}

/// Calls `solve` with matrices for b. If one matrix serves a batch of them, they go side by side,
/// so that neither the solution nor the gradient takes them one at a time.
template <class Solve>
Var with_matrices(std::string_view op, const Var& a, const Var& b, const Solve& solve) {
  const Check check(op);
  check_square(check, a.value());
  if (check_sides(check, a.value(), b.value())) return squeeze(solve(expand_dims(b, -1)), -1);
  if (b.rank() == 2 || a.rank() > b.rank() || batch_of(a.shape()).size() != 1) return solve(b);
  const Var rows = moveaxis(b, -2, 0);
  const Var x = solve(reshape(rows, {b.shape(-2), rows.shape().with(0, 1).size()}));
  const Var result = moveaxis(reshape(x, rows.shape()), 0, -2);
  return b.layout().defined() ? result.with_layout(b.layout()) : result;
}

struct TriangularOp {
  static constexpr auto rule = Rule::by_hand;
  std::string_view name;
  TriangularOptions options;

  Tensor forward(Forward& call, const Tensor& a, const Tensor& b) const {
    Tensor x = empty_solution(call, a, b);
    solve_triangular(a, {options.upper, options.unitriangular}, options.transpose, b, x);
    return x;
  }

  void adjoint(Adjoints& call, const Var& dx) const {
    const Var db = substituted(name, call.input(0), dx,
                               {options.upper, !options.transpose, options.unitriangular});
    call.add_grad(1, db);
    if (!call.wants(0)) return;
    const Var da = matrix_gradient(db, call.output(), options.transpose);
    const Index skipped = options.unitriangular ? 1 : 0;
    call.add_grad(0, options.upper ? triu(da, skipped) : tril(da, -skipped));
  }
};

/// Gives constants: the derivatives of a solution are solutions too, and use the same factors.
struct LUOp {
  std::string_view name;

  static std::vector<Tensor> forward(Forward& call, const Tensor& a) {
    Tensor factors = empty_like(a);
    Tensor pivots = empty(batched(batch_of(a.shape()), {a.shape(-1)}), DType::i32);
    lu(a, factors, pivots);
    call.drop_layout();
    return {factors, pivots};
  }
};

struct SolveOp {
  static constexpr std::string_view name = "solve";
  static constexpr auto rule = Rule::by_hand;
  bool transpose = false;

  Tensor forward(Forward& call, const Tensor& a, const Tensor& b, const Tensor& factors,
                 const Tensor& pivots) const {
    Tensor x = empty_solution(call, a, b);
    lu_solve(factors, pivots, transpose, b, x);
    return x;
  }

  void adjoint(Adjoints& call, const Var& dx) const {
    const Var db = apply(SolveOp{!transpose}, call.input(0), dx, call.input(2), call.input(3));
    call.add_grad(1, db);
    if (call.wants(0)) call.add_grad(0, matrix_gradient(db, call.output(), transpose));
  }
};

Var eliminated(std::string_view op, const Var& a, const Var& b) {
  const std::vector<Var> factors = apply(LUOp{op}, detach(a));
  return apply(SolveOp{}, a, b, factors[0], factors[1]);
}

struct CholeskyOp {
  static constexpr std::string_view name = "cholesky";
  static constexpr auto rule = Rule::by_hand;

  static Tensor forward(Forward& call, const Tensor& a) {
    check_square(Check(name), a);
    Tensor l = empty_like(a);
    cholesky(a, l);
    keep_batch_layout(call, a);
    return l;
  }

  // da = L⁻ᵀ S L⁻¹ / 2, where S is symmetric and has the lower triangle of Lᵀ dL.
  void adjoint(Adjoints& call, const Var& dl) const {
    const Var& l = call.output();
    const Var s = mirror_lower(matmul(flipped(l), dl));
    const Var half = substituted(name, l, 0.5 * s, {.transpose = true});
    call.add_grad(0, substituted(name, l, flipped(half), {.transpose = true}));
  }
};

}  // namespace

Var substituted(std::string_view op, const Var& a, const Var& b, const TriangularOptions& options) {
  return apply(TriangularOp{op, options}, a, b);
}

Var inverse(std::string_view op, const Var& a) {
  check_square(Check(op), a.value());
  return eliminated(op, a, eye(a.shape(-1), a.dtype()));
}

}  // namespace linalg

Var cholesky(const Var& a, const CholeskyOptions& options) {
  const Var l = apply(linalg::CholeskyOp{}, a);
  return options.upper ? linalg::flipped(l) : l;
}

Var cholesky_solve(const Var& b, const Var& factor, const CholeskyOptions& options) {
  constexpr std::string_view op = "cholesky_solve";
  return linalg::with_matrices(op, factor, b, [&, upper = options.upper](const Var& sides) {
    const Var half = linalg::substituted(op, factor, sides, {.upper = upper, .transpose = upper});
    return linalg::substituted(op, factor, half, {.upper = upper, .transpose = !upper});
  });
}

Var solve(const Var& a, const Var& b) {
  return linalg::with_matrices(
      "solve", a, b, [&](const Var& sides) { return linalg::eliminated("solve", a, sides); });
}

Var solve_triangular(const Var& a, const Var& b, const TriangularOptions& options) {
  constexpr std::string_view op = "solve_triangular";
  return linalg::with_matrices(
      op, a, b, [&](const Var& sides) { return linalg::substituted(op, a, sides, options); });
}

Var inv(const Var& a) { return linalg::inverse("inv", a); }

}  // namespace autodiff
