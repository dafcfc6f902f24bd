#include "autodiff/ops/linalg.hpp"

#include <cfenv>
#include <map>
#include <numbers>

#include "autodiff/core/error.hpp"
#include "autodiff/ops/ops.hpp"
#include "autodiff/tape/functional.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using Catch::Matchers::ContainsSubstring;

bool near(const Var& got, const Var& want, double tolerance = 1e-13) {
  return distance(got.value(), want.value()) <= tolerance;
}

Tensor identity(Index size) { return eye(size, DType::f64); }
Var gram(const Var& a) { return matmul(transpose(a), a); }
bool is_orthonormal(const Var& q) { return near(gram(q), identity(q.shape(1))); }

const Tensor one_to_nine = arange(1, 10, 1, DType::f64).reshape({3, 3});

/// Matrices with norms near 1 that are hard to decompose: of low rank, graded, or with clusters.
std::map<std::string, Var> hard_matrices(Index rows, Index columns) {
  Draw draw;
  const Index k = std::min(rows, columns);
  const Var u = qr(draw({rows, k})).Q, vh = transpose(qr(draw({columns, k})).Q);
  const Tensor steps = linspace(0, 1, k, DType::f64), all = ones({rows, columns}, DType::f64);
  const auto with_values = [&](const Var& s) { return matmul(u * s, vh); };
  return {{"random", draw({rows, columns}, 0.1)},
          {"zeros", all * 0},
          {"ones", all / rows},
          {"the identity", tril(triu(all))},
          {"a band", tril(triu(all), 1)},
          {"a corner", triu(all, columns - 1)},
          {"equal values", matmul(u, vh)},
          {"a cluster", with_values(1 + 1e-13 * steps)},
          {"half the rank", with_values(relu(steps - 0.5))},
          {"graded values", with_values(exp(-40 * steps))},
          {"graded rows", draw({rows, columns}, 0.1) *
                              exp(linspace(0, -700, rows, DType::f64).reshape({rows, 1}))}};
}

}  // namespace

TEST_CASE("linear algebra gives the values worked out on paper") {
  const Tensor a = tensor({{4.0, 2.0}, {2.0, 10.0}}), b = tensor({8.0, 22.0}),
               x = tensor({1.0, 2.0});
  const Tensor l = tensor({{2.0, 0.0}, {1.0, 3.0}});
  CHECK(same_bits(cholesky(a).value(), l));
  CHECK(near(cholesky(tensor({{4.0, 1.0}, {3.0, 10.0}}), {.upper = true}), transpose(l)));
  CHECK(near(solve(a, b), x));
  CHECK(near(cholesky_solve(b, l), x));
  CHECK(near(inv(a), tensor({{10.0, -2.0}, {-2.0, 4.0}}) / 36));
  CHECK(det(a).item() == 36);
  CHECK(det(zeros({0, 0})).item() == 1);

  const Tensor unread = tensor({{nan, nan}, {3.0, nan}});
  CHECK(values(solve_triangular(unread, x, {.unitriangular = true}).value()) == Values{1, -1});
  CHECK(values(solve_triangular(a, b, {.upper = true, .transpose = true}).value()) ==
        Values{2, 1.8});

  const auto [sign, logabsdet] = slogdet(tensor({{0.0, 2.0}, {3.0, 0.0}}));
  CHECK(sign.item() == -1);
  CHECK(near(logabsdet, scalar(std::log(6.0))));

  const auto [q, r] = qr(tensor({{-3.0, 1.0}, {4.0, 7.0}}));
  CHECK(near(q, tensor({{-0.6, 0.8}, {0.8, 0.6}})));
  CHECK(near(r, tensor({{5.0, 5.0}, {0.0, 5.0}})));

  const auto [w, v] = eigh(tensor({{2.0, 1.0}, {1.0, 2.0}}));
  CHECK(near(w, tensor({1.0, 3.0})));
  CHECK(near(v, tensor({{1.0, 1.0}, {-1.0, 1.0}}) / std::numbers::sqrt2));

  const auto [u, s, vh] = svd(tensor({{0.0, 2.0}, {-3.0, 0.0}, {0.0, 0.0}}));
  CHECK(near(u, tensor({{0.0, 1.0}, {1.0, 0.0}, {0.0, 0.0}})));
  CHECK(near(s, tensor({3.0, 2.0})));
  CHECK(near(vh, tensor({{-1.0, 0.0}, {0.0, 1.0}})));

  CHECK(near(pinv(ones({2, 3}, DType::f64)), full({3, 2}, 1.0 / 6, DType::f64)));
  CHECK(near(pinv(diag(tensor({2.0, 0.1})), {.rtol = 0.1}), diag(tensor({0.5, 0.0}))));
  CHECK(near(lstsq(tensor({{1.0, 0.0}, {1.0, 1.0}, {1.0, 2.0}}), tensor({6.0, 0.0, 0.0})),
             tensor({5.0, -3.0})));
}

TEST_CASE("large systems are solved to rounding") {
  const Index n = GENERATE(3, 4, 8, 17, 33, 70, 301);
  const DType dtype = GENERATE(DType::f32, DType::f64);
  const double tolerance = dtype == DType::f32 ? 2e-4 : 1e-12;
  CAPTURE(n);
  Draw draw;
  const Tensor a = qr(draw({n, n})).Q.value().to(dtype), b = draw({n, 5}).to(dtype);
  CHECK(near(matmul(a, solve(a, b)), b, tolerance));
  CHECK(near(inv(a), transpose(a), tolerance));
  CHECK(near(grad([&](const Var& x) { return sum(solve(a, x) * b); })(b), matmul(a, b), tolerance));
  CHECK(near(grad([](const Var& x) { return det(x); })(a), det(a) * a, tolerance));
  CHECK(near(slogdet(2 * a).logabsdet, scalar(static_cast<double>(n) * std::numbers::ln2),
             tolerance));

  const Var positive = gram(draw({n, n}, 0.1).to(dtype)) + eye(n, dtype), l = cholesky(positive);
  CHECK(same_bits(tril(l).value(), l.value()));
  CHECK(near(gram(transpose(l)), positive, tolerance));
  CHECK(near(matmul(positive, cholesky_solve(b, l)), b, tolerance));
  CHECK(near(cholesky_solve(b, transpose(l), {.upper = true}), cholesky_solve(b, l), tolerance));
}

TEST_CASE("hard matrices are decomposed to rounding, at any scale, and raise no flag") {
  const auto [rows, columns] =
      GENERATE(table<Index, Index>({{5, 5}, {25, 25}, {133, 133}, {150, 70}, {27, 90}}));
  const RuntimeGuard guard;
  set_threads(1);
  for (const auto& [name, a] : hard_matrices(rows, columns)) {
    for (const double scale : {1.0, 1e200, 1e-200}) {
      INFO(name << ", " << a.shape() << ", times " << scale);
      std::feclearexcept(FE_ALL_EXCEPT);
      const auto [q, r] = qr(a * scale);
      CHECK(is_orthonormal(q));
      CHECK(near(matmul(q, triu(r) / scale), a));
      CHECK(min(diagonal(r)).item() >= 0);

      const auto [u, s, vh] = svd(a * scale);
      CHECK(is_orthonormal(u));
      CHECK(is_orthonormal(transpose(vh)));
      CHECK(near(matmul(u * (s / scale), vh), a));
      CHECK(near(svdvals(a * scale) / scale, s / scale));
      CHECK(std::ranges::is_sorted(values(s.value()), std::greater()));
      CHECK(min(max(u, 0) + 0.999 * min(u, 0)).item() >= 0);

      const Var symmetric = rows == columns ? a + transpose(a) : gram(a);
      const auto [w, v] = eigh(symmetric * scale);
      CHECK(is_orthonormal(v));
      CHECK(near(matmul(v * (w / scale), transpose(v)), symmetric));
      CHECK(near(eigvalsh(symmetric * scale) / scale, w / scale));
      CHECK(std::ranges::is_sorted(values(w.value())));
      CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) == 0);
    }
  }
}

TEST_CASE("a determinant's partial products do not overflow") {
  const Var a = diag(tensor({1e200, -1e200, 1e-200, 1e-200}));
  CHECK(near(det(a), scalar(-1.0)));
  CHECK(near(grad([](const Var& x) { return det(x); })(a.value()) * a, -identity(4)));
  CHECK(near(slogdet(1e200 * identity(3)).logabsdet, scalar(600 * std::numbers::ln10)));
}

TEST_CASE("the determinant has its derivatives at singular matrices") {
  const auto f = [](const Var& x) { return det(x); };
  CHECK(det(ones({3, 3})).item() == 0);
  CHECK(slogdet(ones({3, 3})).sign.item() == 0);
  CHECK(slogdet(ones({3, 3})).logabsdet.item() == -inf);
  CHECK(near(grad(f)(one_to_nine), tensor({{-3., 6., -3.}, {6., -12., 6.}, {-3., 6., -3.}})));
  CHECK(near(grad(f)(ones({3, 3})), zeros({3, 3})));
  CHECK(grad(f)(zeros({1, 1})).item() == 1);

  // det(a + t I) is t² (t + 1)ⁿ⁻², here with both ways of taking the derivatives.
  for (const Index n : {3, 10}) {
    const Var q = qr(Draw()({n, n})).Q;
    const Var a = matmul(q * cast(arange(0, static_cast<double>(n)) > 1, DType::f64), transpose(q));
    const auto along = [&](const Var& t) { return det(a + t * identity(n)); };
    const auto m = static_cast<double>(n - 2);
    CHECK(near(grad(grad(along))(scalar(0.0)), scalar(2.0)));
    CHECK(near(grad(grad(grad(along)))(scalar(0.0)), scalar(6 * m)));
    CHECK(
        near(grad(grad(along))(scalar(1.0)), scalar(std::exp2(m) * (2 + 2 * m + m * (m - 1) / 4))));
  }
}

TEST_CASE("repeated values spoil a gradient only if their vectors are used") {
  const Tensor a = diag(tensor({1.0, 1.0, 3.0})).value();
  const auto squares = [](const Var& x) { return sum(x * x); };
  CHECK(near(grad([&](const Var& x) { return squares(eigh(x).eigenvalues); })(a), 2 * a));
  CHECK(near(grad([&](const Var& x) { return squares(svd(x).S); })(a), 2 * a));
  const auto [y, dy] = jvp([&](const Var& x) { return squares(eigvalsh(x)); }, a, one_to_nine);
  CHECK(near(dy, scalar(66.0)));

  const auto column = [](const Var& x, Index k) { return sum(slice(x, {1, k, k + 1})); };
  const Tensor moved = tensor({{0., 0., 0.25}, {0., 0., 0.25}, {0.25, 0.25, 0.}});
  CHECK(near(grad([&](const Var& x) { return column(eigh(x).eigenvectors, 2); })(a), moved));
  CHECK(std::isfinite(sum(grad([&](const Var& x) { return column(svd(x).U, 0); })(a)).item()));
  CHECK_FALSE(std::isfinite(
      sum(grad([&](const Var& x) { return column(eigh(x).eigenvectors, 0); })(a)).item()));
}

TEST_CASE("the pseudoinverse has its derivative among matrices of one rank") {
  Draw draw;
  const Tensor left = draw({5, 2}), right = draw({2, 4}), weights = draw({4, 5});
  const auto whole = [&](const Var& l, const Var& r) { return sum(weights * pinv(matmul(l, r))); };
  const auto by_parts = [&](const Var& l, const Var& r) {
    return sum(weights * matmul(pinv(r), pinv(l)));
  };
  CHECK(near(grad([&](const Var& l) { return whole(l, right); })(left),
             grad([&](const Var& l) { return by_parts(l, right); })(left), 1e-11));
  CHECK(near(grad([&](const Var& r) { return whole(left, r); })(right),
             grad([&](const Var& r) { return by_parts(left, r); })(right), 1e-11));
}

TEST_CASE("a matrix that is singular but for rounding is refused, and a badly scaled one is not") {
  CHECK_THROWS_AS(inv(one_to_nine), ValueError);
  CHECK_THROWS_AS(inv(one_to_nine.to(DType::f32)), ValueError);
  CHECK_THROWS_AS(cholesky(full({2, 2}, 2, DType::f64)), ValueError);
  CHECK_THROWS_WITH(grad([](const Var& x) { return slogdet(x).logabsdet; })(ones({2, 2})),
                    ContainsSubstring("slogdet: the matrix is singular"));
  CHECK_THROWS_WITH(grad([](const Var& x) { return sum(qr(x).Q); })(zeros({2, 2})),
                    ContainsSubstring("qr: the matrix is singular"));

  const Tensor scales = tensor({1e-100, 1e100}), a = tensor({{2.0, 1.0}, {1.0, 2.0}});
  const Var both = outer(scales, scales);
  CHECK(near(inv(a * both) * both, inv(a)));
  CHECK(near(cholesky(a * both) / scales.reshape({2, 1}), cholesky(a)));
}

TEST_CASE("an error names the first bad matrix and the place, on any number of threads") {
  const RuntimeGuard guard;
  set_threads(GENERATE(1, 3));
  Tensor a = broadcast_to(identity(40), {3, 5, 40, 40}).value().clone();
  for (const Index matrix : {7, 8, 14}) a.write<double>()[(matrix * 40 + 35) * 40 + 35] = 0;
  CHECK_THROWS_WITH(cholesky(a),
                    "cholesky: batch element [1, 2]: the matrix is not positive definite "
                    "in float64: its leading 36 by 36 block is not");
  CHECK_THROWS_WITH(inv(a),
                    "inv: batch element [1, 2]: the matrix is singular in float64: column 35 "
                    "is zero or depends on those before it");
  a.write<double>()[(5 * 40 + 1) * 40 + 2] = -inf;
  CHECK_THROWS_WITH(
      svd(a), "svd: batch element [1, 0]: the matrix is not finite: its element (1, 2) is -inf");
  CHECK_THROWS_AS(qr(a), NonFiniteError);
  CHECK_THROWS_AS(det(a), NonFiniteError);
}

TEST_CASE("a ragged batch of matrices keeps its layout") {
  const Layout layout{2, 1};
  const Var a = Var(Draw()({3, 2, 2}, 0.1) + identity(2)).with_layout(layout);
  const Tensor one = identity(2);
  for (const Var& y : {cholesky(a), inv(a), det(a), qr(a).R, eigvalsh(a), svd(a).U, pinv(a),
                       solve(a, one), solve(one, a), solve(a, tensor({1.0, 2.0}))}) {
    CHECK(y.layout() == layout);
  }
  CHECK_FALSE(inv(Var(one).with_layout(Layout{1, 1})).layout().defined());
}

}  // namespace autodiff::test
