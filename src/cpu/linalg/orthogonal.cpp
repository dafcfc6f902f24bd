// A reflection is I - v vᵀ, where |v|² is 2, or 0 if there is nothing to reflect. A matrix of
// reflectors holds one v in each row, which starts on the diagonal.

#include "cpu/linalg/orthogonal.hpp"

#include <vector>

#include "cpu/linalg/elimination.hpp"
#include "cpu/linalg/lapack.hpp"

namespace autodiff::linalg {
namespace {

using lapack::axpy;
using lapack::dot;

/// The reflections that one product applies, and the fewest for which a product pays.
constexpr Index reflection_block = 64;
constexpr Index few_reflections = 8;

/// Turns x into the v that reflects it onto the first axis, and returns where it lands there.
double make_reflector(Index size, double* x) {
  const double head = x[0], tail = lapack::norm(size - 1, x + 1);
  if (tail < 0x1p-960) {
    std::fill_n(x, size, 0.0);
    return head;
  }
  const double length = std::hypot(head, tail), image = -std::copysign(length, head);
  const double factor = 1 / (length * std::sqrt(1 + std::abs(head) / length));
  x[0] -= image;
  for (Index i = 0; i < size; ++i) x[i] *= factor;
  return image;
}

void reflect_vector(Index size, const double* v, double* x) { axpy(size, -dot(size, v, x), v, x); }

/// Reflects each row of x by the reflectors, from the first to the last or `backwards`.
void reflect(const Matrix<double>& reflectors, const Matrix<double>& x, bool backwards) {
  const Index count = reflectors.rows;
  if (count <= few_reflections || x.rows <= few_reflections) {
    for (Index i = 0; i < x.rows; ++i) {
      for (Index step = 0; step < count; ++step) {
        const Index k = backwards ? count - 1 - step : step;
        reflect_vector(x.columns - k, reflectors.row(k) + k, x.row(i) + k);
      }
    }
  } else if (count > reflection_block) {
    const Index half = middle_of(count, reflection_block);
    if (!backwards) reflect(reflectors.top(half), x, backwards);
    reflect(reflectors.from(half, half), x.from(0, half), backwards);
    if (backwards) reflect(reflectors.top(half), x, backwards);
  } else {
    // The amount of each v to take away is v·x, less what those before it changed of that.
    const Scratch<double> v(count, x.columns), overlaps(count, count), amounts(count, x.rows);
    copy(reflectors, v);
    for (Index k = 0; k < count; ++k) std::fill_n(v.row(k), k, 0.0);
    multiply(v, v.t(), overlaps);
    multiply(v, x.t(), amounts);
    substitute(overlaps.read_only(), {.upper = backwards, .unit_diagonal = true}, amounts);
    subtract_product(amounts.t(), v, x);
  }
}

/// Turns a matrix that is not tall into reflectors, with l below them and its diagonal apart.
void triangularize(const Matrix<double>& a, double* diagonal) {
  if (a.rows == 1) {
    *diagonal = make_reflector(a.columns, a.data);
    return;
  }
  const Index half = a.rows > reflection_block ? middle_of(a.rows, reflection_block) : a.rows / 2;
  triangularize(a.top(half), diagonal);
  reflect(a.top(half), a.from(half), false);
  triangularize(a.from(half, half), diagonal + half);
}

/// The first half of `factor_lq`, which leaves the reflectors in a.
void find_triangle(const Matrix<double>& a, const Matrix<double>& l) {
  const Index k = l.columns;
  std::vector<double> diagonal(k);
  triangularize(a.top(k), diagonal.data());
  reflect(a.top(k), a.from(k), false);
  for (Index i = 0; i < l.rows; ++i) {
    for (Index j = 0; j < k; ++j) l(i, j) = j < i ? a(i, j) : j == i ? diagonal[i] : 0;
  }
}

/// Reduces the upper triangle to the diagonal d and its neighbour e, and leaves reflectors above
/// the diagonal.
void tridiagonalize(const Matrix<double>& a, double* d, double* e) {
  std::vector<double> buffer(a.rows);
  double* w = buffer.data();
  for (Index k = 0; k + 1 < a.rows; ++k) {
    const Matrix<double> rest = a.from(k + 1, k + 1);
    const Index n = rest.rows;
    double* v = a.row(k) + k + 1;
    e[k] = make_reflector(n, v);

    // Reflecting on both sides takes away v wᵀ + w vᵀ, where w = A v - (vᵀ A v / 2) v.
    std::fill_n(w, n, 0.0);
    for (Index i = 0; i < n; ++i) {
      w[i] += dot(n - i, rest.row(i) + i, v + i);
      axpy(n - i - 1, v[i], rest.row(i) + i + 1, w + i + 1);
    }
    axpy(n, -dot(n, v, w) / 2, v, w);
    for (Index i = n; i-- > 0;) {  // the last rows are still in the cache
      axpy(n - i, -v[i], w + i, rest.row(i) + i);
      axpy(n - i, -w[i], v + i, rest.row(i) + i);
    }
  }
  for (Index k = 0; k < a.rows; ++k) d[k] = a(k, k);
}

/// Reduces a square matrix to the diagonal d and its upper neighbour e. The reflectors of its
/// columns go to `left`, and those of its rows stay above the diagonal.
void bidiagonalize(const Matrix<double>& a, double* d, double* e, const Matrix<double>& left) {
  std::vector<double> buffer(a.rows);
  double* w = buffer.data();
  for (Index k = 0; k < a.rows; ++k) {
    const Index n = a.rows - k;
    double* u = left.row(k) + k;
    for (Index i = 0; i < n; ++i) u[i] = a(k + i, k);
    d[k] = make_reflector(n, u);
    if (n == 1) break;

    const Matrix<double> rest = a.from(k, k + 1);
    std::fill_n(w, n - 1, 0.0);
    for (Index i = n; i-- > 0;) axpy(n - 1, u[i], rest.row(i), w);
    for (Index i = 0; i < n; ++i) {
      axpy(n - 1, -u[i], w, rest.row(i));
      if (i == 0) e[k] = make_reflector(n - 1, rest.row(0));
      if (i > 0) reflect_vector(n - 1, rest.row(0), rest.row(i));
    }
  }
}

/// Undoes, on the rows of x, the reflections that a reduction left above the diagonal of a.
void reflect_back(const Matrix<double>& a, const Matrix<double>& x) {
  reflect(a.block(0, 1, a.rows - 1, a.rows - 1), x.from(0, 1), true);
}

}  // namespace

void factor_lq(const Matrix<double>& a, const Matrix<double>& l, const Matrix<double>& q) {
  find_triangle(a, l);
  set_identity(q);
  // A block of reflections leaves alone the rows of the identity above it.
  for (Index first = (q.rows - 1) / reflection_block * reflection_block; first >= 0;
       first -= reflection_block) {
    const Index count = std::min(reflection_block, q.rows - first);
    reflect(a.from(first, first).top(count), q.from(first, first), true);
  }
  for (Index k = 0; k < q.rows; ++k) {
    if (l(k, k) >= 0) continue;
    for (Index i = k; i < l.rows; ++i) l(i, k) = 0 - l(i, k);
    for (Index j = 0; j < q.columns; ++j) q(k, j) = 0 - q(k, j);
  }
}

void find_eigen(const Matrix<double>& a, double* values, const Matrix<double>& vectors) {
  std::vector<double> e(a.rows);
  tridiagonalize(a, values, e.data());
  set_identity(vectors);
  lapack::tridiagonal_eigen(a.rows, values, e.data(), vectors);
  if (vectors.rows > 0) reflect_back(a, vectors);
}

void find_svd(const Matrix<double>& a, double* values, const Matrix<double>& left,
              const Matrix<double>& right) {
  const Index n = a.rows, vectors = left.rows;
  if (n < a.columns) {
    const Scratch<double> l(n, n);
    find_triangle(a, l);
    set_identity(right);
    find_svd(l, values, left, right.block(0, 0, vectors, vectors));
    return reflect(a, right, true);
  }
  std::vector<double> e(n);
  const Scratch<double> left_reflectors(n, n), right_columns(vectors, vectors);
  bidiagonalize(a, values, e.data(), left_reflectors);
  set_identity(left);
  set_identity(right_columns);
  lapack::bidiagonal_svd(n, values, e.data(), left, right_columns);
  if (vectors == 0) return;
  copy(right_columns.t(), right);
  reflect(left_reflectors, left, true);
  reflect_back(a, right);
}

}  // namespace autodiff::linalg
