#include "ops/linalg/matrices.hpp"

#include <limits>

#include "ops/layout_rules.hpp"

namespace autodiff::linalg {

void check_matrices(const Check& check, const Tensor& a) {
  check.real("the matrix", a);
  if (!a.device().is_cpu()) {
    check.fail<DeviceError>("it runs on the host only, but the matrix is on {}", a.device());
  }
  if (a.rank() < 2) check.fail<ShapeError>("a matrix needs two axes, but it is {}", a.shape());
  if (std::max(a.shape(-2), a.shape(-1)) > std::numeric_limits<std::int32_t>::max()) {
    check.fail<ShapeError>("a matrix of {} is too large for LAPACK", a.shape());
  }
}

void check_square(const Check& check, const Tensor& a) {
  check_matrices(check, a);
  if (a.shape(-2) != a.shape(-1)) {
    check.fail<ShapeError>("the matrix must be square, but it is {}", a.shape());
  }
}

bool check_sides(const Check& check, const Tensor& a, const Tensor& b) {
  check.same_type("b", b, a);
  const Shape batch = batch_of(a.shape());
  const bool are_vectors = b.rank() == 1 || b.shape() == batched(batch, {a.shape(-2)});
  if (b.rank() == 0 || b.shape(are_vectors ? -1 : -2) != a.shape(-2)) {
    check.fail<ShapeError>("the matrix is {}, so b must have {} rows, but it is {}", a.shape(),
                           a.shape(-2), b.shape());
  }
  if (!are_vectors) broadcast_shape(check, batch, batch_of(b.shape()));
  return are_vectors;
}

Shape batched(const Shape& batch, std::initializer_list<Index> sizes) {
  std::vector<Index> all(batch.begin(), batch.end());
  all.insert(all.end(), sizes);
  return Shape(all);
}

void keep_batch_layout(Forward& call, const Tensor& a) { keep_layout_if(call, a.rank() > 2); }

Var mirror_lower(const Var& a) { return tril(a) + flipped(tril(a, -1)); }

}  // namespace autodiff::linalg
