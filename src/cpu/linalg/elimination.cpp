#include "cpu/linalg/elimination.hpp"

#include <utility>

#include "cpu/linalg/lapack.hpp"

namespace autodiff::linalg {
namespace {

constexpr Index substitution_leaf = 8;
constexpr Index factor_leaf = 16;

/// Calls `body(size)`, with a constant if it is one of the commonest, so that loops unroll.
template <class Body>
void unrolled(Index size, const Body& body) {
  if (size == 2) return body(std::integral_constant<Index, 2>());
  if (size == 3) return body(std::integral_constant<Index, 3>());
  if (size == 4) return body(std::integral_constant<Index, 4>());
  body(size);
}

/// For rows too short to be worth a loop of their own.
template <class T>
void substitute_columns(auto n, const Matrix<const T>& a, Triangle triangle, const Matrix<T>& x) {
  // An upper triangle is a lower one, read from its last element backwards.
  const Index start = triangle.upper ? n - 1 : 0, way = triangle.upper ? -1 : 1;
  const Strided<const T> from = a.strided().at(start, start);
  const Strided<const T> lower{from.data, way * from.row_step, way * from.column_step};
  const Strided<T> sides{x.row(start), way * x.stride, 1};
  for (Index j = 0; j < x.columns; ++j) {
    std::array<T, substitution_leaf> known;
    for (Index i = 0; i < n; ++i) {
      T rest = *sides.at(i, j).data;
      for (Index k = 0; k < i; ++k) rest -= *lower.at(i, k).data * known[k];
      *sides.at(i, j).data = known[i] = triangle.unit_diagonal ? rest : rest / *lower.at(i, i).data;
    }
  }
}

template <class T>
void substitute_rows(const Matrix<const T>& a, Triangle triangle, const Matrix<T>& x) {
  const Index n = a.rows;
  for (Index step = 0; step < n; ++step) {
    const Index i = triangle.upper ? n - 1 - step : step;
    const Index first = triangle.upper ? i + 1 : 0;
    T* __restrict row = x.row(i);
    for (Index known = first; known < first + step; ++known) {
      const T factor = a(i, known);
      const T* __restrict other = x.row(known);
      for (Index j = 0; j < x.columns; ++j) row[j] -= factor * other[j];
    }
    if (triangle.unit_diagonal) continue;
    const T pivot = a(i, i);
    for (Index j = 0; j < x.columns; ++j) row[j] /= pivot;
  }
}

/// c -= xᵀ x, on the upper triangle and little else.
template <class T>
void subtract_square(const Matrix<T>& x, const Matrix<T>& c) {
  if (c.rows <= 128) return subtract_product(x.t(), x, c);
  const Index half = middle_of(c.rows, 64);
  const Matrix<T> left = x.block(0, 0, x.rows, half), right = x.from(0, half);
  subtract_square(left, c.block(0, 0, half, half));
  subtract_product(left.t(), right, c.block(0, half, half, right.columns));
  subtract_square(right, c.from(half, half));
}

template <class T>
void swap_rows(const Matrix<T>& a, Index i, Index j) {
  if (i != j) std::swap_ranges(a.row(i), a.row(i) + a.columns, a.row(j));
}

/// For a matrix that takes less time than a call of LAPACK.
template <class T>
void factor_tiny(auto n, const Matrix<T>& a, std::int32_t* pivots) {
  for (Index k = 0; k < n; ++k) {
    Index best = k;
    for (Index i = k + 1; i < n; ++i) {
      best = std::abs(a.row(i)[k]) > std::abs(a.row(best)[k]) ? i : best;
    }
    pivots[k] = static_cast<std::int32_t>(best);
    for (Index j = 0; j < n; ++j) std::swap(a.row(k)[j], a.row(best)[j]);
    const T* pivot = a.row(k);
    for (Index i = k + 1; i < n && pivot[k] != 0; ++i) {
      const T factor = a.row(i)[k] /= pivot[k];
      for (Index j = k + 1; j < n; ++j) a.row(i)[j] -= factor * pivot[j];
    }
  }
}

/// Factors `width` columns from `first` on, below the diagonal, and swaps whole rows.
template <class T>
void factor_columns(const Matrix<T>& a, Index first, Index width, std::int32_t* pivots,
                    const Matrix<T>& buffer) {
  const Matrix<T> panel = a.block(first, first, a.rows - first, width);
  if (width <= factor_leaf) {
    const Matrix<T> by_columns = buffer.block(0, 0, panel.rows, width);
    copy(panel, by_columns);
    lapack::lu(by_columns, pivots + first);
    for (Index k = first; k < first + width; ++k) {
      pivots[k] += static_cast<std::int32_t>(first);
      swap_rows(a, k, pivots[k]);
    }
    return copy(by_columns, panel);
  }
  const Index half = middle_of(width, factor_leaf);
  const Matrix<T> beside = panel.block(0, half, half, width - half);
  factor_columns(a, first, half, pivots, buffer);
  substitute(panel.block(0, 0, half, half).read_only(), {.unit_diagonal = true}, beside);
  subtract_product(panel.block(half, 0, panel.rows - half, half), beside, panel.from(half, half));
  factor_columns(a, first + half, width - half, pivots, buffer);
}

/// Turns an upper triangle, with zeros below, into its adjugate, and returns its determinant.
/// It never divides: adj [A B; 0 C] = [det(C) adj(A), -adj(A) B adj(C); 0, det(A) adj(C)].
double adjugate(const Matrix<double>& u) {
  if (u.rows == 1) return std::exchange(u(0, 0), 1);
  const Index half = u.rows / 2;
  const Matrix<double> a = u.block(0, 0, half, half), c = u.from(half, half);
  const Matrix<double> b = u.block(0, half, half, c.columns);
  const double det_a = adjugate(a), det_c = adjugate(c);
  const Scratch<double> product(b.rows, b.columns);
  multiply(a, b, product);
  copy(product, product, -1);
  multiply(product, c, b);
  copy(a, a, det_c);
  copy(c, c, det_a);
  return det_a * det_c;
}

}  // namespace

template <class T>
void substitute(const Matrix<const T>& a, Triangle triangle, const Matrix<T>& x) {
  if (a.rows <= substitution_leaf) {
    if (x.columns > 4) return substitute_rows(a, triangle, x);
    return unrolled(a.rows, [&](auto n) { substitute_columns(n, a, triangle, x); });
  }
  const Index half = middle_of(a.rows, substitution_leaf), rest = a.rows - half;
  if (triangle.upper) {
    substitute(a.from(half, half), triangle, x.from(half));
    subtract_product(a.block(0, half, half, rest), x.from(half), x.top(half));
    substitute(a.block(0, 0, half, half), triangle, x.top(half));
  } else {
    substitute(a.block(0, 0, half, half), triangle, x.top(half));
    subtract_product(a.block(half, 0, rest, half), x.top(half), x.from(half));
    substitute(a.from(half, half), triangle, x.from(half));
  }
}

template <class T>
Index factor_cholesky(const Matrix<T>& a) {
  if (a.rows <= 2 * factor_leaf) return lapack::cholesky(a);
  const Index half = middle_of(a.rows, 2 * factor_leaf);
  const Matrix<T> corner = a.block(0, 0, half, half),
                  beside = a.block(0, half, half, a.rows - half);
  if (const Index done = factor_cholesky(corner); done < half) return done;
  substitute(corner.t().read_only(), {}, beside);
  subtract_square(beside, a.from(half, half));
  return half + factor_cholesky(a.from(half, half));
}

template <class T>
void factor_lu(const Matrix<T>& a, std::int32_t* pivots) {
  if (a.rows <= 8) return unrolled(a.rows, [&](auto n) { factor_tiny(n, a, pivots); });
  const Scratch<T> buffer(std::min(a.rows, factor_leaf), a.rows);
  factor_columns(a, 0, a.rows, pivots, buffer.t());
}

template <class T>
void solve_lu(const Matrix<const T>& lu, const std::int32_t* pivots, bool transpose,
              const Matrix<T>& x) {
  if (transpose) {
    substitute(lu.t(), {}, x);
    substitute(lu.t(), {.upper = true, .unit_diagonal = true}, x);
    for (Index k = lu.rows; k-- > 0;) swap_rows(x, k, pivots[k]);
  } else {
    for (Index k = 0; k < lu.rows; ++k) swap_rows(x, k, pivots[k]);
    substitute(lu, {.unit_diagonal = true}, x);
    substitute(lu, {.upper = true}, x);
  }
}

// With P a = L U, the cofactors are det(P) Pᵀ L⁻ᵀ adj(U)ᵀ.
void find_cofactors(const Matrix<double>& a, const Matrix<double>& cofactors) {
  const Index n = a.rows;
  if (n == 3) {
    for (Index i = 0; i < 3; ++i) {
      const double *p = a.row((i + 1) % 3), *q = a.row((i + 2) % 3);
      for (Index j = 0; j < 3; ++j) {
        cofactors(i, j) = p[(j + 1) % 3] * q[(j + 2) % 3] - p[(j + 2) % 3] * q[(j + 1) % 3];
      }
    }
    return;
  }
  const Scratch<std::int32_t> integers(2, n);
  std::int32_t *pivots = integers.row(0), *exponents = integers.row(1);
  factor_lu(a, pivots);

  // Each row of U is divided by a power of two, so that all runs of pivots have products near 1.
  const Scratch<double> u(n, n);
  double fraction = 1, sign = 1;
  int total = 0;
  for (Index i = 0; i < n; ++i) {
    exponents[i] = 0;
    if (a(i, i) != 0) fraction = std::frexp(fraction * a(i, i), &exponents[i]);
    for (Index j = 0; j < n; ++j) u(i, j) = j < i ? 0 : std::ldexp(a(i, j), -exponents[i]);
    total += exponents[i];
    if (pivots[i] != i) sign = -sign;
  }
  adjugate(u);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      cofactors(i, j) = j > i ? 0 : sign * std::ldexp(u(j, i), total - exponents[i]);
    }
  }
  substitute(a.t().read_only(), {.upper = true, .unit_diagonal = true}, cofactors);
  for (Index k = n; k-- > 0;) swap_rows(cofactors, k, pivots[k]);
}

template void substitute(const Matrix<const float>&, Triangle, const Matrix<float>&);
template void substitute(const Matrix<const double>&, Triangle, const Matrix<double>&);
template Index factor_cholesky(const Matrix<float>&);
template Index factor_cholesky(const Matrix<double>&);
template void factor_lu(const Matrix<float>&, std::int32_t*);
template void factor_lu(const Matrix<double>&, std::int32_t*);
template void solve_lu(const Matrix<const float>&, const std::int32_t*, bool, const Matrix<float>&);
template void solve_lu(const Matrix<const double>&, const std::int32_t*, bool,
                       const Matrix<double>&);

}  // namespace autodiff::linalg
