// QR, eigenvalues, singular values and the pseudoinverse.

#include <cmath>
#include <limits>

#include "autodiff/ops/reduce.hpp"
#include "core/access.hpp"
#include "ops/linalg/matrices.hpp"

namespace autodiff {
namespace linalg {
namespace {

/// x / gap, where 0 / 0 is 0: a repeated value does no harm unless its vectors are used.
struct OverGapOp {
  static constexpr auto rule = Rule::elementwise;
  std::string_view name = "over_gap";

  static Tensor forward(Forward&, const Tensor& x, const Tensor& gap) {
    return (x / where(equal(x, 0), 1, gap)).value();
  }

  Var partial(const RuleCall& call, std::size_t input, const Var& d) const {
    return apply(OverGapOp{}, input == 0 ? d : -d * call.output(), call.input(1));
  }
};

Var as_row(const Var& values) { return expand_dims(values, -2); }
Var as_column(const Var& values) { return expand_dims(values, -1); }

/// x[i, j] / (values[j] + sign * values[i]), with zeros on the diagonal.
Var over_pairs(const Var& x, const Var& values, double sign) {
  const Tensor is_diagonal = eye(values.shape(-1), DType::boolean);
  const Var gaps = where(is_diagonal, 1, as_row(values) + sign * as_column(values));
  return apply(OverGapOp{}, where(is_diagonal, 0, x), gaps);
}

Var plus_transpose(const Var& x) { return x + flipped(x); }

struct QROp {
  static constexpr std::string_view name = "qr";
  static constexpr auto rule = Rule::by_hand;

  static std::vector<Tensor> forward(Forward& call, const Tensor& a) {
    check_matrices(Check(name), a);
    const Index k = std::min(a.shape(-2), a.shape(-1));
    Tensor q = empty_like(a, a.shape().with(-1, k)), r = empty_like(a, a.shape().with(-2, k));
    qr(a, q, r);
    keep_batch_layout(call, a);
    return {q, r};
  }

  void adjoint(Adjoints& call, std::span<const Var> dy) const {
    const Var &q = call.output(0), &r = call.output(1), &dq = dy[0], &dr = dy[1];
    const Index k = q.shape(-1);
    if (r.shape(-1) == k) return call.add_grad(0, of_tall(q, r, dq, dr));

    // The first k columns decide Q, and the rest of R is Qᵀ times the rest of a.
    const auto first = [&](const Var& x) { return slice(x, {.axis = -1, .stop = k}); };
    const auto rest = [&](const Var& x) { return slice(x, {.axis = -1, .start = k}); };
    const Var whole_dr = dr.defined() ? dr : zeros_like(r.value());
    const Var whole_dq = plus(dq, matmul(rest(call.input()), flipped(rest(whole_dr))));
    const Var square = of_tall(q, first(r), whole_dq, first(whole_dr));
    call.add_grad(0, concat({square, matmul(q, rest(whole_dr))}, -1));
  }

  // (dQ + Q S) R⁻ᵀ, where S is symmetric and has the lower triangle of R dRᵀ - dQᵀ Q.
  static Var of_tall(const Var& q, const Var& r, const Var& dq, const Var& dr) {
    Var s = dr.defined() ? matmul(r, flipped(dr)) : Var();
    if (dq.defined()) s = plus(s, -matmul(flipped(dq), q));
    const Var sides = flipped(plus(dq, matmul(q, mirror_lower(s))));
    return flipped(substituted(name, r, sides, {.upper = true}));
  }
};

struct EighOp {
  static constexpr auto rule = Rule::by_hand;
  std::string_view name;
  bool needs_vectors;

  std::vector<Tensor> forward(Forward& call, const Tensor& a) const {
    check_square(Check(name), a);
    const Index n = a.shape(-1);
    Tensor values = empty_like(a, batched(batch_of(a.shape()), {n}));
    Tensor vectors = empty_like(a, a.shape().with(-1, needs_vectors || call.recording() ? n : 0));
    eigh(a, values, vectors);
    keep_batch_layout(call, a);
    return {values, vectors};
  }

  // The symmetric part of V (diag(dw) + (Vᵀ dV)[i, j] / (w[j] - w[i])) Vᵀ.
  void adjoint(Adjoints& call, std::span<const Var> dy) const {
    const Var &w = call.output(0), &v = call.output(1), &dw = dy[0], &dv = dy[1];
    Var left = dw.defined() ? v * as_row(dw) : Var();
    if (dv.defined()) {
      left = plus(left, matmul(v, 0.5 * plus_transpose(over_pairs(matmul(flipped(v), dv), w, -1))));
    }
    if (left.defined()) call.add_grad(0, matmul(left, flipped(v)));
  }
};

struct SVDOp {
  static constexpr auto rule = Rule::by_hand;
  std::string_view name;
  bool needs_vectors;

  std::vector<Tensor> forward(Forward& call, const Tensor& a) const {
    check_matrices(Check(name), a);
    const Index k = std::min(a.shape(-2), a.shape(-1));
    const Index count = needs_vectors || call.recording() ? k : 0;
    Tensor u = empty_like(a, a.shape().with(-1, count));
    Tensor values = empty_like(a, batched(batch_of(a.shape()), {k}));
    Tensor vh = empty_like(a, a.shape().with(-2, count));
    svd(a, u, values, vh);
    keep_batch_layout(call, a);
    return {u, values, vh};
  }

  void adjoint(Adjoints& call, std::span<const Var> dy) const {
    const Var &u = call.output(0), &s = call.output(1), &vh = call.output(2);
    Var left = dy[1].defined() ? u * as_row(dy[1]) : Var();
    if (dy[0].defined()) left = plus(left, of_vectors(u, s, dy[0]));
    if (left.defined()) call.add_grad(0, matmul(left, vh));
    if (dy[2].defined()) {
      call.add_grad(0, matmul(u, flipped(of_vectors(flipped(vh), s, flipped(dy[2])))));
    }
  }

  // U (J + Jᵀ) S + (I - U Uᵀ) dU S⁻¹, where J is (Uᵀ dU)[i, j] / (s[j]² - s[i]²).
  static Var of_vectors(const Var& u, const Var& s, const Var& du) {
    const Var inside = matmul(flipped(u), du);
    const Var gaps_only = plus_transpose(over_pairs(inside, s, -1));
    Var turned = matmul(u, over_pairs(gaps_only * as_row(s), s, 1));
    if (u.shape(-2) == u.shape(-1)) return turned;
    return turned + apply(OverGapOp{}, du - matmul(u, inside), as_row(s));
  }
};

/// For a matrix that is not wide. Through `svd` it would have no gradient at repeated values.
struct PseudoinverseOp {
  static constexpr auto rule = Rule::by_hand;
  std::string_view name;
  double rtol;

  Tensor forward(Forward& call, const Tensor& a) const {
    const std::vector<Var> parts = apply(SVDOp{name, true}, a);
    const Var s = as_row(parts[1]);
    const Var is_kept = s > rtol * slice(s, {.axis = -1, .stop = 1});
    const Var inverses = where(is_kept, 1 / where(is_kept, s, 1), 0);
    keep_batch_layout(call, a);
    return matmul(flipped(parts[2]) * inverses, flipped(parts[0])).value();
  }

  // da = -Pᵀ dP Pᵀ + (I - a P) dPᵀ P Pᵀ + Pᵀ P dPᵀ (I - P a), without the larger square.
  void adjoint(Adjoints& call, const Var& dp) const {
    const Var &a = call.input(), &p = call.output();
    const Var p_t = flipped(p), dp_t = flipped(dp);
    const Var x = matmul(dp_t, matmul(p, p_t)), y = matmul(p, dp_t);
    const Var inner = y - matmul(y, matmul(p, a)) - flipped(y);
    call.add_grad(0, x - matmul(a, matmul(p, x)) + matmul(p_t, inner));
  }
};

Var pseudoinverse(std::string_view op, const Var& a, const RankOptions& options) {
  const Check check(op);
  check_matrices(check, a.value());
  if (a.shape(-2) < a.shape(-1)) return flipped(pseudoinverse(op, flipped(a), options));
  const double epsilon = by_real_type<double>(a.dtype(), std::numeric_limits<float>::epsilon(),
                                              std::numeric_limits<double>::epsilon());
  const double rtol = options.rtol.value_or(epsilon * static_cast<double>(a.shape(-2)));
  if (options.rtol) check.probability("rtol", rtol);
  return apply(PseudoinverseOp{op, rtol}, a);
}

}  // namespace
}  // namespace linalg

QRResult qr(const Var& a) {
  const std::vector<Var> results = apply(linalg::QROp{}, a);
  return {results[0], results[1]};
}

EighResult eigh(const Var& a) {
  const std::vector<Var> results = apply(linalg::EighOp{"eigh", true}, a);
  return {results[0], results[1]};
}

Var eigvalsh(const Var& a) { return apply(linalg::EighOp{"eigvalsh", false}, a)[0]; }

SVDResult svd(const Var& a) {
  const std::vector<Var> results = apply(linalg::SVDOp{"svd", true}, a);
  return {results[0], results[1], results[2]};
}

Var svdvals(const Var& a) { return apply(linalg::SVDOp{"svdvals", false}, a)[1]; }

Var pinv(const Var& a, const RankOptions& options) {
  return linalg::pseudoinverse("pinv", a, options);
}

Var lstsq(const Var& a, const Var& b, const RankOptions& options) {
  const Check check("lstsq");
  linalg::check_matrices(check, a.value());
  const bool are_vectors = linalg::check_sides(check, a.value(), b.value());
  const Var x =
      matmul(linalg::pseudoinverse("lstsq", a, options), are_vectors ? expand_dims(b, -1) : b);
  return are_vectors ? squeeze(x, -1) : x;
}

}  // namespace autodiff
