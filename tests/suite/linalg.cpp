#include "autodiff/ops/linalg.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/matmul.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

/// Matrices whose eigenvalues and singular values lie near 1, 2, 3 and so on, well apart.
Tensor spread(Samples& s, const Shape& shape) {
  Tensor a = s.draw(shape, 0.08);
  const Index rows = shape[-2], columns = shape[-1];
  const auto elements = a.write<double>();
  for (Index at = 0; at < a.size(); ++at) {
    const Index row = at / columns % rows;
    if (row == at % columns)
      elements[at] = static_cast<float>(elements[at] + 1 + static_cast<double>(row));
  }
  return a;
}

void accept_call(Samples& s, const std::string& name, const Call& call, std::vector<Var> inputs) {
  std::string shapes;
  for (const Var& input : inputs) shapes += " " + to_string(input.shape());
  s.accept(
      {.name = name + shapes, .call = call, .inputs = std::move(inputs), .takes_outliers = false});
}

Var general(Inputs in) { return solve(in[0], in[1]); }
Var lower(Inputs in) { return solve_triangular(in[0], in[1], {}); }
Var factored(Inputs in) { return cholesky_solve(in[1], in[0]); }
Var least_squares(Inputs in) { return lstsq(in[0], in[1]); }
Var factor(Inputs in) { return cholesky(in[0]); }
Var inverse(Inputs in) { return inv(in[0]); }
Var determinant(Inputs in) { return det(in[0]); }
Var eigenvalues(Inputs in) { return eigvalsh(in[0]); }

void add_systems(Samples& s) {
  const std::vector<std::pair<Shape, Shape>> shapes{
      {{3, 3}, {3}},       {{2, 3, 3}, {2, 3}},       {{2, 3, 3}, {3, 2}},
      {{3, 3}, {2, 3, 2}}, {{2, 1, 2, 2}, {3, 2, 1}}, {{0, 0}, {0, 2}},
      {{2, 2}, {0, 2, 1}}, {{19, 19}, {19, 2}}};
  for (const auto& [a, b] : shapes) {
    accept_call(s, "solve", general, {spread(s, a), s.draw(b)});
    accept_call(s, "cholesky_solve", factored, {spread(s, a), s.draw(b)});
  }
  accept_call(s, "solve, threaded", general, {spread(s, {300, 2, 2}), s.draw({300, 2})});
  s.accept({.name = "solve, with row swaps",
            .call = general,
            .inputs = {tensor({{0.0, 2.0, 1.0}, {1.0, 0.5, 4.0}, {3.0, 1.0, 0.0}}), s.draw({3, 2})},
            .plain = [](Inputs in) { return matmul(inv(in[0]), in[1]); },
            .takes_outliers = false});
  for (int bits = 0; bits < 8; ++bits) {
    const TriangularOptions options{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0};
    accept_call(s, "solve_triangular " + std::to_string(bits),
                [=](Inputs in) { return solve_triangular(in[0], in[1], options); },
                {spread(s, {2, 3, 3}), s.draw({3, 2})});
  }
  accept_call(s, "the upper factor",
              [](Inputs in) {
                return cholesky_solve(in[1], cholesky(in[0], {.upper = true}), {.upper = true});
              },
              {spread(s, {3, 3}), s.draw({3})});
}

void add_factorizations(Samples& s) {
  const auto both = [](auto op) {
    return [=](Inputs in) {
      const auto [first, second] = op(in[0]);
      return std::vector{first, second};
    };
  };
  for (const Shape& shape : {Shape{1, 1}, {4, 4}, {2, 3, 3}, {0, 2, 2}, {2, 0, 0}, {9, 9}}) {
    const Tensor a = spread(s, shape);
    accept_call(s, "cholesky", factor, {a});
    accept_call(s, "inv", inverse, {a});
    accept_call(s, "slogdet", both(slogdet), {a});
    accept_call(s, "eigh", both(eigh), {a});
    accept_call(s, "eigvalsh", eigenvalues, {a});
    accept_call(s, "det", determinant, {a * 0.25});
  }
  accept_call(s, "det, singular", determinant, {tensor({{1.0, 2.0}, {2.0, 4.0}})});
  accept_call(s, "det, of zeros", determinant, {zeros({2, 2}, DType::f64)});

  const auto three = [](Inputs in) {
    const auto [u, values, vh] = svd(in[0]);
    return std::vector{u, values, vh};
  };
  for (const Shape& shape : {Shape{3, 3}, {2, 5, 3}, {2, 4}, {3, 1}, {0, 3}}) {
    const Tensor a = spread(s, shape);
    accept_call(s, "qr", both(qr), {a});
    accept_call(s, "Q", [](Inputs in) { return qr(in[0]).Q; }, {a});
    accept_call(s, "R", [](Inputs in) { return qr(in[0]).R; }, {a});
    accept_call(s, "svd", three, {a});
    accept_call(s, "svdvals", [](Inputs in) { return svdvals(in[0]); }, {a});
    accept_call(s, "pinv", [](Inputs in) { return pinv(in[0]); }, {a});
    accept_call(s, "lstsq", least_squares, {a, s.draw({shape[-2]})});
  }
  accept_call(s, "pinv, with equal singular values", [](Inputs in) { return pinv(in[0]); },
              {eye(3, DType::f64)});
}

void add_rejections(Samples& s) {
  const Tensor square = spread(s, {2, 2}), sides = s.draw({2});
  const Tensor singular = tensor({1.0, 0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 4.0}, {2, 2, 2});
  s.reject({"solve: batch element [1]: the matrix is singular", general, {singular, sides}});
  s.reject({"inv: batch element [1]: the matrix is singular", inverse, {singular}});
  s.reject(
      {"cholesky: batch element [1]: the matrix is not positive definite", factor, {singular}});
  s.reject({"solve_triangular: the matrix is singular", lower, {square * 0, sides}});
  s.reject({"cholesky_solve: the matrix is not finite", factored, {square * inf, sides}});
  s.reject({"eigvalsh: the matrix is not finite", eigenvalues, {square * nan}});
  s.reject({"det: the matrix must be square", determinant, {s.draw({2, 3})}});
  s.reject({"cholesky: a matrix needs two axes", factor, {sides}});
  s.reject({"inv: the matrix must be float32 or float64", inverse, {eye(2, DType::i32)}});
  s.reject({"solve: the matrix is [2, 2], so b must have 2 rows", general, {square, s.draw({3})}});
  s.reject({"lstsq: the matrix is [2, 2], so b must", least_squares, {square, s.draw({})}});
  s.reject({"solve: b is float32", general, {square, ones({2})}});
  s.reject({"solve_triangular: shapes [2] and [3] do not", lower, {singular, s.draw({3, 2, 1})}});
  s.reject({"pinv: rtol must be", [](Inputs in) { return pinv(in[0], {.rtol = -1}); }, {square}});
}

const Family family("linalg", [](Samples& s) {
  s.host_only = true;
  add_systems(s);
  add_factorizations(s);
  add_rejections(s);
});

}  // namespace
}  // namespace autodiff::test
