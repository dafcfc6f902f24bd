#include "autodiff/ops/dense.hpp"

#include "autodiff/ops/rearrange.hpp"
#include "autodiff/tape/op.hpp"
#include "kernels/dense.hpp"
#include "kernels/int8.hpp"
#include "ops/check.hpp"
#include "ops/layout_rules.hpp"
#include "ops/product_gradient.hpp"

namespace autodiff {
namespace {

Shape gemm_shape(const Check& check, const Tensor& a, const Tensor& b, const GemmOptions& options) {
  check.real("a", a, 2);
  check.rank("b", b, 2);
  check.same_type("b", b, a);
  const auto note = [](bool transposed) { return transposed ? " transposed" : ""; };
  if (a.shape(options.transpose_a ? 0 : 1) != b.shape(options.transpose_b ? 1 : 0)) {
    check.fail<ShapeError>("the inner sizes of a {}{} and b {}{} differ", a.shape(),
                           note(options.transpose_a), b.shape(), note(options.transpose_b));
  }
  return {a.shape(options.transpose_a ? 1 : 0), b.shape(options.transpose_b ? 0 : 1)};
}

Shape affine_shape(const Check& check, const Tensor& x, const Tensor& weight) {
  check.real("x", x);
  check.rank("W", weight, 2);
  check.same_type("W", weight, x);
  if (x.rank() == 0 || x.shape(-1) != weight.shape(1)) {
    check.fail<ShapeError>("x is {} but W {} needs {} columns", x.shape(), weight.shape(),
                           weight.shape(1));
  }
  return x.shape().with(-1, weight.shape(0));
}

Tensor as_matrix(const Tensor& x) { return x.reshape({x.shape().with(-1, 1).size(), x.shape(-1)}); }

Tensor run_affine(const Tensor& x, const Tensor& weight, const Tensor& bias, bool may_round) {
  const Check check("affine");
  const Shape shape = affine_shape(check, x, weight);
  if (bias.defined()) check.like("b", bias, x, {weight.shape(0)});
  Tensor y = empty_like(x, shape);
  Tensor y_rows = as_matrix(y);
  if (may_round && Int8Kernels::host().takes(weight)) {
    Int8Kernels::host().affine(as_matrix(x), weight, bias, y_rows);
  } else {
    kernels<DenseKernels>(x.device()).affine(as_matrix(x), weight, bias, y_rows);
  }
  return y;
}

}  // namespace

Tensor DenseOps::gemm(const Tensor& a, const Tensor& b, const GemmOptions& options) {
  Tensor y;
  gemm(a, b, options, overwrite(y));
  return y;
}

void DenseOps::gemm(const Tensor& a, const Tensor& b, const GemmOptions& options, Into y) {
  const Check check("gemm");
  y = check.prepare("y", y, a, gemm_shape(check, a, b, options));
  if (y) kernels<DenseKernels>(a.device()).gemm(a, b, options, y);
}

// With A and B after transposition, dA = dY B^T and dB = A^T dY; a transposed operand gets the
// transpose of that, which swaps the factors.
void DenseOps::backprop_gemm(const Tensor& dy, const Tensor& a, const Tensor& b,
                             const GemmOptions& options, Into da, Into db) {
  const Check check("backprop_gemm");
  check.like("dy", dy, a, gemm_shape(check, a, b, options));
  da = check.prepare("da", da, a);
  db = check.prepare("db", db, b);
  const auto& dense = kernels<DenseKernels>(a.device());
  const auto [transpose_a, transpose_b] = options;
  if (da && transpose_a) dense.gemm(b, dy, {transpose_b, true}, da);
  if (da && !transpose_a) dense.gemm(dy, b, {false, !transpose_b}, da);
  if (db && transpose_b) dense.gemm(dy, a, {true, transpose_a}, db);
  if (db && !transpose_b) dense.gemm(a, dy, {!transpose_a, false}, db);
}

Tensor DenseOps::affine(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return run_affine(x, weight, bias, false);
}

void DenseOps::backprop_affine(const Tensor& dy, const Tensor& x, const Tensor& weight, Into dx,
                               Into dweight, Into dbias) {
  const Check check("backprop_affine");
  check.like("dy", dy, x, affine_shape(check, x, weight));
  dx = check.prepare("dx", dx, x);
  dweight = check.prepare("dW", dweight, weight);
  dbias = check.prepare("db", dbias, x, {weight.shape(0)});
  const auto& dense = kernels<DenseKernels>(x.device());
  const Tensor dy_rows = as_matrix(dy);
  if (dx) {
    Tensor dx_rows = as_matrix(*dx.tensor);
    dense.gemm(dy_rows, weight, {}, {&dx_rows, dx.write});
  }
  if (dweight) dense.gemm(dy_rows, as_matrix(x), {.transpose_a = true}, dweight);
  if (dbias) dense.column_sums(dy_rows, dbias);
}

namespace {

struct GemmOp {
  static constexpr std::string_view name = "gemm";
  static constexpr auto rule = Rule::by_hand;
  GemmOptions options;
  Saved saved_a;
  Saved saved_b;

  Tensor forward(Forward& call, const Tensor& a, const Tensor& b) {
    saved_a = call.save(a);
    saved_b = call.save(b);
    keep_layout_if(call, !options.transpose_a);
    return DenseOps::gemm(a, b, options);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    DenseOps::backprop_gemm(dy, *saved_a, *saved_b, options, call.grad(0), call.grad(1));
  }

  [[nodiscard]] Var tangent(const Tangents& call) const {
    return product_tangent(call, [&](const Var& a, const Var& b) { return gemm(a, b, options); });
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    const Var& a = call.input(0);
    const Var& b = call.input(1);
    const auto [transpose_a, transpose_b] = options;
    if (call.wants(0)) {
      call.add_grad(
          0, transpose_a ? gemm(b, dy, {transpose_b, true}) : gemm(dy, b, {false, !transpose_b}));
    }
    if (!call.wants(1)) return;
    if (!transpose_a) return add_product_grad(call, 1, transpose_b ? dy : a, transpose_b ? a : dy);
    call.add_grad(1, transpose_b ? gemm(dy, a, {true, true}) : gemm(a, dy));
  }
};

struct AffineOp {
  static constexpr std::string_view name = "affine";
  static constexpr auto rule = Rule::by_hand;
  bool may_round;  // x, if the weight is quantized
  Saved saved_x;
  Saved saved_weight;

  Tensor forward(Forward& call, const Tensor& x, const Tensor& weight, const Tensor& bias) {
    saved_x = call.save(x);
    saved_weight = call.save(weight);
    keep_layout_if(call, x.rank() > 1);
    return run_affine(x, weight, bias, may_round && !call.recording());
  }

  void backprop(Backward& call, const Tensor& dy) const {
    DenseOps::backprop_affine(dy, *saved_x, *saved_weight, call.grad(0), call.grad(1),
                              call.grad(2));
  }

  static Var tangent(const Tangents& call) {
    Var dy = product_tangent(call, [](const Var& x, const Var& w) { return exact_affine(x, w); });
    return call.has(2) ? plus(dy, call.tangent(2)) : dy;
  }

  static void adjoint(Adjoints& call, const Var& dy) {
    const Var& x = call.input(0);
    if (call.wants(0)) {
      const Var dx = gemm(as_rows(dy), call.input(1));
      call.add_grad(0, x.rank() == 2 ? dx : reshape(dx, x.shape()));
    }
    if (call.wants(1)) add_product_grad(call, 1, as_rows(dy), as_rows(x));
    call.add_grad(2, dy);
  }
};

}  // namespace

Var gemm(const Var& a, const Var& b, const GemmOptions& options) {
  return apply(GemmOp{options}, a, b);
}

Var affine(const Var& x, const Var& weight, const Var& bias) {
  return apply(AffineOp{true}, x, weight, bias);
}

Var exact_affine(const Var& x, const Var& weight, const Var& bias) {
  return apply(AffineOp{false}, x, weight, bias);
}

}  // namespace autodiff
