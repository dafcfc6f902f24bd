#include <numeric>

#include "cpu/linalg/batched.hpp"
#include "cpu/linalg/orthogonal.hpp"
#include "cpu/linalg/stack.hpp"

namespace autodiff::linalg {
namespace {

/// A float64 copy of a matrix, divided by `scale` so that its largest element is near 1.
struct Normalized : Scratch<double> {
  template <class T>
  Normalized(const Matrix<const T>& a, bool transpose)
      : Scratch(transpose ? a.columns : a.rows, transpose ? a.rows : a.columns) {
    T largest = 0;
    std::for_each(a.data, checked(a).row(a.rows),
                  [&](T x) { largest = std::max(largest, std::abs(x)); });
    scale = scale_of(largest);
    copy(transpose ? a.t() : a, *this, 1 / scale);
  }

  double scale;
};

/// The values of a decomposition, in order, and the vectors that go with them.
class Spectrum {
 public:
  explicit Spectrum(Index size) : values_(size), order_(size), signs_(size, 1) {}

  double* values() { return values_.data(); }

  template <class T>
  void write_values(T* to, double scale, bool falling) {
    std::iota(order_.begin(), order_.end(), 0);
    const auto key = [&](Index k) { return std::pair(falling ? -values_[k] : values_[k], k); };
    std::sort(order_.begin(), order_.end(), [&](Index a, Index b) { return key(a) < key(b); });
    for (const Index k : order_) *to++ = static_cast<T>(scale * values_[k] + 0);
  }

  /// Makes each row's largest element positive. Of those that nearly tie, it takes the first, so
  /// that rounding does not decide.
  void choose_signs(const Matrix<double>& vectors) {
    for (Index k = 0; k < vectors.rows; ++k) {
      const double *begin = vectors.row(k), *end = begin + vectors.columns;
      double largest = 0;
      std::for_each(begin, end, [&](double x) { largest = std::max(largest, std::abs(x)); });
      const auto is_largest = [&](double x) { return std::abs(x) >= 0.999 * largest; };
      signs_[k] = *std::find_if(begin, end - 1, is_largest) < 0 ? -1 : 1;
    }
  }

  template <class T>
  void write_vectors(const Matrix<double>& vectors, const Matrix<T>& to) const {
    for (Index first = 0; first < vectors.rows; first += 16) {  // as `to` may be transposed
      for (Index j = 0; j < vectors.columns; ++j) {
        for (Index i = first; i < std::min(first + 16, vectors.rows); ++i) {
          to(i, j) = static_cast<T>(signs_[order_[i]] * vectors(order_[i], j) + 0);
        }
      }
    }
  }

 private:
  std::vector<double> values_;
  std::vector<Index> order_;
  std::vector<double> signs_;
};

}  // namespace

void qr(const Tensor& a, Tensor& q, Tensor& r) {
  if (a.size() == 0) return;
  with_real_type(a.dtype(), [&]<class T>(T) {
    const auto matrices = inputs<T>(a);
    const auto bases = outputs<T>(q), triangles = outputs<T>(r);
    for_each_matrix(a, [&, k = q.shape(-1)](Index i) {
      const Normalized matrix(matrices[i], true);
      const Scratch<double> triangle(matrix.rows, k), basis(k, matrix.columns);
      factor_lq(matrix, triangle, basis);
      copy(basis.t(), bases[i]);
      copy(triangle.t(), triangles[i], matrix.scale);
    });
  });
}

void eigh(const Tensor& a, Tensor& values, Tensor& vectors) {
  if (a.size() == 0) return;
  const Index n = a.shape(-1), count = vectors.size() == 0 ? 0 : n;
  with_real_type(a.dtype(), [&]<class T>(T) {
    const auto matrices = inputs<T>(a);
    const auto bases = outputs<T>(vectors);
    T* value = output<T>(values);
    for_each_matrix(a, [&](Index i) {
      const Normalized matrix(matrices[i], false);
      for_each_pair(n, [&](Index j, Index k) { matrix(j, k) = (matrix(j, k) + matrix(k, j)) / 2; });
      const Scratch<double> basis(count, count);
      Spectrum spectrum(n);
      find_eigen(matrix, spectrum.values(), basis);
      spectrum.write_values(value + i * n, matrix.scale, false);
      spectrum.choose_signs(basis);
      spectrum.write_vectors(basis, bases[i].t());
    });
  });
}

void svd(const Tensor& a, Tensor& u, Tensor& values, Tensor& vh) {
  if (a.size() == 0) return;
  const Index n = values.shape(-1), count = u.size() == 0 ? 0 : n;
  const bool is_tall = a.shape(-2) > n;
  with_real_type(a.dtype(), [&]<class T>(T) {
    const auto matrices = inputs<T>(a);
    const auto lefts = outputs<T>(u), rights = outputs<T>(vh);
    T* value = output<T>(values);
    for_each_matrix(a, [&](Index i) {
      const Normalized matrix(matrices[i], is_tall);
      const Scratch<double> left(count, a.shape(-2)), right(count, a.shape(-1));
      Spectrum spectrum(n);
      find_svd(matrix, spectrum.values(), is_tall ? right : left, is_tall ? left : right);
      spectrum.write_values(value + i * n, matrix.scale, true);
      spectrum.choose_signs(left);
      spectrum.write_vectors(left, lefts[i].t());
      spectrum.write_vectors(right, rights[i]);
    });
  });
}

}  // namespace autodiff::linalg
