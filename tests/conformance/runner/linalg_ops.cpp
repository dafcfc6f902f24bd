// Linear algebra and einsum.

#include "autodiff/ops/einsum.hpp"
#include "autodiff/ops/linalg.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "ops.hpp"

namespace autodiff::conformance {
namespace {

Implementation of_one(const char* op, Var (*function)(const Var&)) {
  return {op, [=](Run& r) { r.out(function(r.in("A"))); }};
}

Implementation of_two(const char* op, Var (*function)(const Var&, const Var&)) {
  return {op, [=](Run& r) { r.out(function(r.in("A"), r.in("B"))); }};
}

void run_cholesky_solve(Run& r) {
  r.out(cholesky_solve(r.in("B"), r.in("A"), {.upper = r.flag("upper")}));
}

void run_solve_triangular(Run& r) {
  r.out(solve_triangular(r.in("A"), r.in("B"),
                         {r.flag("upper"), r.flag("transpose"), r.flag("unitriangular")}));
}

void run_slogdet(Run& r) {
  const auto [sign, logabsdet] = slogdet(r.in("A"));
  r.out("sign", cast(sign, DType::i32));
  r.out("logabsdet", logabsdet);
}

void run_qr(Run& r) {
  const QRResult result = qr(r.in("A"));
  r.out("Q", result.Q);
  r.out("R", result.R);
}

void run_eigh(Run& r) {
  const auto [values, vectors] = eigh(r.in("A"));
  r.out("eigenvalues", values);
  r.out("eigenvectors", vectors);
}

void run_svd(Run& r) {
  const auto [u, values, vh] = svd(r.in("A"));
  r.out("U", u);
  r.out("S", values);
  r.out("Vh", vh);
}

}  // namespace

Implementations linalg_ops() {
  Implementations ops{
      {"cholesky", [](Run& r) { r.out(cholesky(r.in("A"), {.upper = r.flag("upper")})); }},
      {"cholesky_solve", run_cholesky_solve},
      of_two("solve", solve),
      {"solve_triangular", run_solve_triangular},
      of_one("inv", inv),
      of_one("det", det),
      {"slogdet", run_slogdet},
      {"qr", run_qr},
      {"eigh", run_eigh},
      of_one("eigvalsh", eigvalsh),
      {"svd", run_svd},
      of_one("svdvals", svdvals),
      {"pinv", [](Run& r) { r.out(pinv(r.in("A"))); }},
      {"lstsq", [](Run& r) { r.out(lstsq(r.in("A"), r.in("B"))); }}};
  for (Implementation& op : ops) op.host_only = true;
  ops.insert(ops.end(), {{"einsum", [](Run& r) { r.out(einsum(r.text("equation"), r.list("X"))); }},
                         of_two("dot", [](const Var& a, const Var& b) { return dot(a, b); }),
                         of_two("outer", outer),
                         {"trace", [](Run& r) { r.out(trace(r.in("A"))); }},
                         {"cross", [](Run& r) { r.out(cross(r.in("A"), r.in("B"), r.axis())); }},
                         of_two("kron", kron)});
  return ops;
}

}  // namespace autodiff::conformance
