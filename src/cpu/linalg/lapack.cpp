#include "cpu/linalg/lapack.hpp"

#include <array>
#include <cassert>
#include <cfenv>
#include <complex>
#include <numeric>
#include <vector>
#include <xtensor-blas/xblas_config.hpp>
// Only xtensor-blas's bindings: its array interface would take far longer to compile.
#include <xflens/cxxblas/cxxblas.cxx>      // NOLINT(bugprone-suspicious-include)
#include <xflens/cxxlapack/cxxlapack.cxx>  // NOLINT(bugprone-suspicious-include)

#include "core/fail.hpp"
#include "cpu/blas.hpp"

namespace autodiff::linalg::lapack {
namespace {

/// The sides of a matrix that is factored have been checked to fit.
int as_int(Index size) { return static_cast<int>(size); }

/// OpenBLAS shares out vectors of more than 10,000 elements.
template <class Body>
void for_each_run(Index size, const Body& body) {
  constexpr Index run = 8192;
  for (Index first = 0; first < size; first += run)
    body(first, as_int(std::min(run, size - first)));
}

void require_convergence(int info) {
  if (info != 0) fail<ValueError>("the iteration did not converge");
}

/// Some of LAPACK's iterations divide by zero on purpose. This hides that from flags and traps.
class QuietFlags {
 public:
  QuietFlags() { std::feholdexcept(&before_); }
  QuietFlags(const QuietFlags&) = delete;
  QuietFlags& operator=(const QuietFlags&) = delete;
  ~QuietFlags() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

/// Divide and conquer stops at this size, below which QR iterations are faster.
constexpr Index iteration_size = 24;

/// For each of the two solved halves, its positions from 1, in order of rising value. The second
/// half starts `gap` places after the first ends.
std::vector<int> order_of_halves(const double* d, int size, int half, int gap) {
  std::vector<int> order(size);
  for (const auto& [first, last] : {std::pair(0, half), std::pair(half + gap, size)}) {
    const double* values = d + first;
    std::iota(order.begin() + first, order.begin() + last, 1);
    std::sort(order.begin() + first, order.begin() + last,
              [&](int a, int b) { return values[a - 1] < values[b - 1]; });
  }
  return order;
}

/// Divides d by a power of two near the largest of it and `other`, and returns that.
double normalize(double* d, Index size, double other) {
  for (Index i = 0; i < size; ++i) other = std::max(other, std::abs(d[i]));
  const double scale = scale_of(other);
  for (Index i = 0; i < size; ++i) d[i] /= scale;
  return scale;
}

/// Cuppen's step: solves the whole from its solved halves, which `link` joined.
void merge_eigen(int n, int half, double* d, double link, const Matrix<double>& vectors) {
  if (link == 0) return;
  const QuietFlags quiet;
  const double scale = normalize(d, n, std::abs(link));
  link /= scale;
  std::vector<double> z(n), poles(n), weights(n), rotations(2L * n);
  std::vector<int> order = order_of_halves(d, n, half, 0), work(5L * n);
  for (int i = 0; i < n; ++i) z[i] = vectors(i, i < half ? half - 1 : half);

  // Those vectors that the link leaves alone move to the end; the first k are left in `old`.
  const Scratch<double> old(n, n);
  const int with_vectors = 1, stride = as_int(vectors.stride), first = 1;
  int k = 0, rotation_count = 0, info = 0;
  cxxlapack::LAPACK_IMPL(dlaed8)(&with_vectors, &k, &n, &n, d, vectors.data, &stride, order.data(),
                                 &link, &half, z.data(), poles.data(), old.data, &n, weights.data(),
                                 work.data(), &rotation_count, &work[n], rotations.data(),
                                 &work[3L * n], &work[4L * n], &info);
  if (k > 0) {
    const Scratch<double> mix(k, k), differences(k, k);
    cxxlapack::LAPACK_IMPL(dlaed9)(&k, &first, &k, &k, d, differences.data, &k, &link, poles.data(),
                                   weights.data(), mix.data, &k, &info);
    require_convergence(info);
    multiply(mix, old.top(k), vectors.top(k));
  }
  for (int i = 0; i < n; ++i) d[i] *= scale;
}

/// Finds the singular values of diag(poles) with z as its first row. Row i of `gaps` gets
/// poles² - values[i]², to full relative precision.
void find_roots(const double* poles, const double* z, double* values, const Matrix<double>& gaps) {
  const int k = as_int(gaps.rows);
  const double length = norm(k, z);
  std::vector<double> unit(k), sums(k);
  for (int j = 0; j < k; ++j) unit[j] = z[j] / length;
  for (int i = 0; i < k; ++i) {
    require_convergence(cxxlapack::lasd4<int>(k, i + 1, poles, unit.data(), gaps.row(i),
                                              length * length, values[i], sums.data()));
    for (int j = 0; j < k; ++j) gaps(i, j) *= sums[j];
  }
  if (k == 1) gaps(0, 0) = -length * length;  // which LAPACK leaves out
}

/// Replaces z by the vector for which the computed roots are exact. That keeps the singular vectors
/// orthogonal, however close the values are (Gu and Eisenstat).
void match_roots(const Matrix<double>& gaps, const double* poles, double* z) {
  const Index k = gaps.rows;
  std::vector<double> squares(gaps.row(k - 1), gaps.row(k));
  for (Index i = 0; i + 1 < k; ++i) {
    for (Index j = 0; j < k; ++j) {
      const double pole = poles[i < j ? i : i + 1];
      squares[j] *= gaps(i, j) / ((poles[j] - pole) * (poles[j] + pole));
    }
  }
  for (Index j = 0; j < k; ++j) z[j] = std::copysign(std::sqrt(std::abs(squares[j])), z[j]);
}

/// Solves a bidiagonal matrix from the solved parts above and below its row `half`, which holds
/// d[half] and `beside`. If `right` is larger than `left`, the matrix has one more column than
/// rows.
void merge_svd(int half, double* d, double beside, const Matrix<double>& left,
               const Matrix<double>& right) {
  const int n = as_int(left.rows), m = as_int(right.rows);
  if (beside == 0 && std::all_of(d, d + n, [](double value) { return value == 0; })) return;
  const QuietFlags quiet;
  const double scale = normalize(d, n, std::abs(beside));
  const double middle = std::exchange(d[half], 0);
  std::vector<double> z(m), poles(n);
  std::vector<int> order = order_of_halves(d, n, half, 1), places(n), work(3L * n);
  const Scratch<double> old_left(n, n), old_right(m, m);
  int k = 0;
  cxxlapack::lasd2<int>(half, n - half - 1, m - n, k, d, z.data(), middle, beside / scale,
                        left.data, as_int(left.stride), right.data, as_int(right.stride),
                        poles.data(), old_left.data, n, old_right.data, m, work.data(), &work[n],
                        places.data(), order.data(), &work[2L * n]);

  const Scratch<double> gaps(k, k), u(k, k), v(k, k);
  find_roots(poles.data(), z.data(), d, gaps);
  match_roots(gaps, poles.data(), z.data());
  for (int i = 0; i < k; ++i) {
    for (int place = 0; place < k; ++place) {
      const int j = place == 0 ? 0 : places[place] - 1;
      v(i, place) = z[j] / gaps(i, j);
      u(i, place) = j == 0 ? -1 : poles[j] * v(i, place);
    }
    for (double* vector : {u.row(i), v.row(i)}) {
      const double length = norm(k, vector);
      for (int j = 0; j < k; ++j) vector[j] /= length;
    }
  }
  multiply(u, old_left.top(k), left.top(k));
  multiply(old_right.block(0, 0, m, k), v.t(), right.block(0, 0, m, k));
  for (int i = 0; i < n; ++i) d[i] *= scale;
}

}  // namespace

double dot(Index size, const double* x, const double* y) {
  double total = 0;
  for_each_run(size, [&](Index first, int count) {
    double part = 0;
    cxxblas::dot<int>(count, x + first, 1, y + first, 1, part);
    total += part;
  });
  return total;
}

double norm(Index size, const double* x) {
  double total = 0;
  for_each_run(size, [&](Index first, int count) {
    double part = 0;
    cxxblas::nrm2<int>(count, x + first, 1, part);
    total = first == 0 ? part : std::hypot(total, part);
  });
  return total;
}

void axpy(Index size, double factor, const double* x, double* y) {
  for_each_run(size, [&](Index first, int count) {
    cxxblas::axpy<int>(count, factor, x + first, 1, y + first, 1);
  });
}

template <class T>
Index cholesky(const Matrix<T>& a) {
  const auto lock = lock_if_serial();
  const int failed = cxxlapack::potf2<int>('L', as_int(a.rows), a.data, as_int(a.stride));
  return failed == 0 ? a.rows : failed - 1;
}

template <class T>
void lu(const Matrix<T>& a, std::int32_t* pivots) {
  const auto lock = lock_if_serial();
  cxxlapack::getf2<int>(as_int(a.rows), as_int(a.columns), a.data, as_int(a.stride), pivots);
  for (Index k = 0; k < a.columns; ++k) --pivots[k];
}

template Index cholesky(const Matrix<float>&);
template Index cholesky(const Matrix<double>&);
template void lu(const Matrix<float>&, std::int32_t*);
template void lu(const Matrix<double>&, std::int32_t*);

void tridiagonal_eigen(Index size, double* d, double* e, const Matrix<double>& vectors) {
  const int n = as_int(size), half = n / 2;
  if (vectors.rows == 0) return require_convergence(cxxlapack::sterf<int>(n, d, e));
  if (n <= iteration_size) {
    std::array<double, 2 * iteration_size> work{};
    return require_convergence(
        cxxlapack::steqr<int>('V', n, d, e, vectors.data, as_int(vectors.stride), work.data()));
  }
  const double link = e[half - 1];
  d[half - 1] -= std::abs(link);
  d[half] -= std::abs(link);
  tridiagonal_eigen(half, d, e, vectors.block(0, 0, half, half));
  tridiagonal_eigen(n - half, d + half, e + half, vectors.from(half, half));
  merge_eigen(n, half, d, link, vectors);
}

void bidiagonal_svd(Index size, double* d, double* e, const Matrix<double>& left,
                    const Matrix<double>& right) {
  const int n = as_int(size), half = n / 2;
  if (left.rows == 0 || n <= iteration_size) {
    const auto stride = [](const Matrix<double>& a) { return std::max(1, as_int(a.stride)); };
    const QuietFlags quiet;
    const Scratch<double> work(4, size + 1);
    return require_convergence(cxxlapack::lasdq<int>(
        'U', as_int(right.rows - left.rows), n, as_int(right.rows), as_int(left.rows), 0, d, e,
        right.data, stride(right), left.data, stride(left), nullptr, 1, work.data));
  }
  const int rest = half + 1;
  bidiagonal_svd(half, d, e, left.block(0, 0, half, half), right.block(0, 0, rest, rest));
  bidiagonal_svd(n - rest, d + rest, e + rest, left.from(rest, rest), right.from(rest, rest));
  merge_svd(half, d, e[half], left, right);
}

}  // namespace autodiff::linalg::lapack
