#include <numbers>

#include "cpu/linalg/batched.hpp"
#include "cpu/linalg/stack.hpp"

namespace autodiff::linalg {
namespace {

/// The number, among an operand's matrices, of the one that is broadcast to the result's matrix i.
Index source_of(const Shape& operand, const Shape& result, Index i) {
  Index source = 0, step = 1;
  for (int axis = -3; axis >= -operand.rank(); i /= result[axis], step *= operand[axis--]) {
    if (operand[axis] != 1) source += i % result[axis] * step;
  }
  return source;
}

/// Whether a pivot is no more than the rounding error of the terms that were taken away from it.
template <class T>
bool is_rounding(T pivot, T terms) {
  return !(std::abs(pivot) > 2 * std::numeric_limits<T>::epsilon() * terms);
}

template <class T>
void factor_positive(const Matrix<const T>& a, const Matrix<T>& l) {
  for_each_pair(a.rows, [&](Index i, Index j) {
    l.row(i)[j] = l.row(j)[i] = a.row(i)[j] / 2 + a.row(j)[i] / 2;
  });
  const Index done = a.rows == 0 ? 0 : factor_cholesky(l);
  for (Index k = 0; k < a.rows; ++k) {
    if (k < done && !is_rounding(l(k, k) * l(k, k), a(k, k))) continue;
    fail<SingularError>(
        "the matrix is not positive definite in {0}: its leading {1} by {1} block is not",
        dtype_of<T>, k + 1);
  }
  for_each_pair(a.rows, [&](Index i, Index j) { l.row(j)[i] = std::exchange(l.row(i)[j], 0); });
}

template <class T>
void require_regular(const Matrix<T>& lu) {
  for (Index k = 0; k < lu.rows; ++k) {
    T terms = 0;
    for (Index j = 0; j < k; ++j) terms += std::abs(lu.row(k)[j] * lu.row(j)[k]);
    if (!is_rounding(lu(k, k), 2 * terms)) continue;
    fail<SingularError>(
        "the matrix is singular in {}: column {} is zero or depends on those before it",
        dtype_of<T>, k);
  }
}

template <class T>
void require_regular(const Matrix<const T>& a, Triangle triangle) {
  const Index skipped = triangle.unit_diagonal ? 1 : 0;
  for (Index i = 0; i < a.rows; ++i) {
    require_finite(a, a.row(i) + (triangle.upper ? i + skipped : 0),
                   a.row(i) + (triangle.upper ? a.columns : i + 1 - skipped));
    if (triangle.unit_diagonal || a(i, i) != 0) continue;
    fail<SingularError>("the matrix is singular: element ({0}, {0}) of its triangle is 0", i);
  }
}

/// Calls `solve(source, matrix)` for each matrix of x, once it holds its right-hand sides.
template <class T, class Solve>
void solve_each(const Tensor& a, const Tensor& b, Tensor& x, const Solve& solve) {
  if (x.size() == 0) return;
  const auto sides = inputs<T>(b);
  const auto solutions = outputs<T>(x);
  const Shape &of_a = a.shape(), &of_b = b.shape(), &of_x = x.shape();
  const bool repeats_a = batch_of(of_a) != batch_of(of_x), repeats_b = b.size() != x.size();
  if (!repeats_b) std::copy_n(sides[0].data, x.size(), solutions[0].data);
  for_each_matrix(x, [&](Index i) {
    if (repeats_b) copy(sides[source_of(of_b, of_x, i)], solutions[i]);
    solve(repeats_a ? source_of(of_a, of_x, i) : i, solutions[i]);
  });
}

}  // namespace

void cholesky(const Tensor& a, Tensor& l) {
  with_real_type(a.dtype(), [&]<class T>(T) {
    const auto matrices = inputs<T>(a);
    const auto factors = outputs<T>(l);
    for_each_matrix(a, [&](Index i) { factor_positive(checked(matrices[i]), factors[i]); });
  });
}

void lu(const Tensor& a, Tensor& factors, Tensor& pivots) {
  with_real_type(a.dtype(), [&]<class T>(T) {
    const auto matrices = inputs<T>(a);
    const auto results = outputs<T>(factors);
    auto* swaps = output<std::int32_t>(pivots);
    std::copy_n(matrices[0].data, a.size(), results[0].data);
    for_each_matrix(a, [&, n = a.shape(-1)](Index i) {
      checked(matrices[i]);
      factor_lu(results[i], swaps + i * n);
      require_regular(results[i]);
    });
  });
}

void lu_solve(const Tensor& factors, const Tensor& pivots, bool transpose, const Tensor& b,
              Tensor& x) {
  with_real_type(x.dtype(), [&]<class T>(T) {
    const auto matrices = inputs<T>(factors);
    const auto* swaps = input<std::int32_t>(pivots);
    solve_each<T>(factors, b, x, [&](Index i, const Matrix<T>& sides) {
      solve_lu(matrices[i], swaps + i * sides.rows, transpose, sides);
    });
  });
}

void solve_triangular(const Tensor& a, Triangle triangle, bool transpose, const Tensor& b,
                      Tensor& x) {
  with_real_type(x.dtype(), [&]<class T>(T) {
    const auto matrices = inputs<T>(a);
    for_each_matrix(a, [&](Index i) { require_regular(matrices[i], triangle); });
    triangle.upper = triangle.upper != transpose;
    solve_each<T>(a, b, x, [&](Index i, const Matrix<T>& sides) {
      substitute(transpose ? matrices[i].t() : matrices[i], triangle, sides);
    });
  });
}

void determinant(const Tensor& a, bool logarithm, Tensor& values, Tensor& signs) {
  with_real_type(a.dtype(), [&]<class T>(T) {
    const auto matrices = inputs<T>(a);
    T *value = output<T>(values), *sign = output<T>(signs);
    for_each_matrix(a, [&, n = a.shape(-1)](Index i) {
      const Scratch<double> factors(n, n);
      const Scratch<std::int32_t> pivots(1, n);
      copy(checked(matrices[i]), factors);
      factor_lu(factors, pivots.data);
      double fraction = 1;  // with the exponent apart, no partial product overflows
      int exponent = 0;
      for (Index k = 0; k < n; ++k) {
        int more = 0;
        fraction = std::frexp((pivots.data[k] == k ? fraction : -fraction) * factors(k, k), &more);
        exponent += more;
      }
      sign[i] = fraction > 0 ? T{1} : fraction < 0 ? T{-1} : T{0};
      value[i] = static_cast<T>(!logarithm      ? std::ldexp(fraction + 0, exponent)
                                : fraction == 0 ? -std::numeric_limits<double>::infinity()
                                                : std::log(2 * std::abs(fraction)) +
                                                      (exponent - 1) * std::numbers::ln2);
    });
  });
}

void cofactors(const Tensor& a, Tensor& result) {
  if (a.size() == 0) return;
  with_real_type(a.dtype(), [&]<class T>(T) {
    const auto matrices = inputs<T>(a);
    const auto results = outputs<T>(result);
    for_each_matrix(a, [&, n = a.shape(-1)](Index i) {
      const Scratch<double> matrix(n, n), found(n, n);
      copy(checked(matrices[i]), matrix);
      find_cofactors(matrix, found);
      copy(found, results[i]);
    });
  });
}

}  // namespace autodiff::linalg
