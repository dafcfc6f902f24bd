#include "autodiff/ops/matmul.hpp"

#include "ops/broadcast.hpp"
#include "ops/kernels/matmul.hpp"
#include "ops/layout_rules.hpp"

namespace autodiff {
namespace {

Shape leading_axes(const Shape& shape) { return Shape(std::span(shape.begin(), shape.end() - 2)); }

/// The operands as stacks of matrices, and the shapes of their product.
struct Product {
  Product(const Check& check, const Tensor& a, const Tensor& b) {
    check.real("a", a);
    check.same_type("b", b, a);
    if (a.rank() == 0 || b.rank() == 0) check.fail<ShapeError>("an operand is a scalar");
    left = a.rank() == 1 ? a.reshape({1, a.size()}) : a;
    right = b.rank() == 1 ? b.reshape({b.size(), 1}) : b;
    if (left.shape(-1) != right.shape(-2)) {
      check.fail<ShapeError>("the inner sizes of a {} and b {} differ", a.shape(), b.shape());
    }
    const Shape batch =
        broadcast_shape(check, leading_axes(left.shape()), leading_axes(right.shape()));
    std::vector<Index> sizes(batch.begin(), batch.end());
    if (a.rank() > 1) sizes.push_back(left.shape(-2));
    if (b.rank() > 1) sizes.push_back(right.shape(-1));
    result = Shape(sizes);

    sizes.resize(batch.rank());
    if (right.rank() == 2) {  // one tall product serves the whole stack
      left = left.reshape({left.shape().with(-1, 1).size(), left.shape(-1)});
      sizes.clear();
    }
    sizes.push_back(left.shape(-2));
    sizes.push_back(right.shape(-1));
    stacked = Shape(sizes);
  }

  /// Puts p times q into the prepared gradient of `operand`, summed over its broadcast axes.
  void multiply_back(const Tensor& p, const Tensor& q, GemmOptions options, const Tensor& operand,
                     Into gradient) const {
    if (!gradient) return;
    const auto& kernel = kernels<MatmulKernels>(p.device());
    Tensor matrices = gradient.tensor->reshape(operand.shape());
    const Into destination{&matrices, gradient.write};
    const Shape whole = stacked.with(-2, operand.shape(-2)).with(-1, operand.shape(-1));
    if (whole == operand.shape()) return kernel.matmul(p, q, options, destination);
    Tensor unsummed = empty_like(p, whole);
    kernel.matmul(p, q, options, overwrite(unsummed));
    sum_back(unsummed, destination);
  }

  Tensor left;
  Tensor right;
  Shape stacked;  // of left times right
  Shape result;
};

}  // namespace

Tensor MatmulOps::matmul(const Tensor& a, const Tensor& b) {
  const Product product(Check("matmul"), a, b);
  Tensor y = empty_like(a, product.stacked);
  kernels<MatmulKernels>(a.device()).matmul(product.left, product.right, {}, overwrite(y));
  return y.reshape(product.result);
}

// dA = dY B^T and dB = A^T dY.
void MatmulOps::backprop_matmul(const Tensor& dy, const Tensor& a, const Tensor& b, Into da,
                                Into db) {
  const Check check("backprop_matmul");
  const Product product(check, a, b);
  check.like("dy", dy, a, product.result);
  da = check.prepare("da", da, a);
  db = check.prepare("db", db, b);
  const Tensor stacked = dy.reshape(product.stacked);
  product.multiply_back(stacked, product.right, {.transpose_b = true}, product.left, da);
  product.multiply_back(product.left, stacked, {.transpose_a = true}, product.right, db);
}

namespace {

struct MatmulOp {
  static constexpr std::string_view name = "matmul";
  Saved saved_a;
  Saved saved_b;

  Tensor forward(Forward& call, const Tensor& a, const Tensor& b) {
    Tensor y = MatmulOps::matmul(a, b);
    saved_a = call.save(a);
    saved_b = call.save(b);
    const bool rows_of_a = a.rank() >= std::max(2, b.rank()) && a.shape(0) == y.shape(0);
    keep_layout_if(call, rows_of_a);
    if (b.rank() >= std::max(3, a.rank()) && b.shape(0) == y.shape(0)) call.keep_layout(1);
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    MatmulOps::backprop_matmul(dy, *saved_a, *saved_b, call.grad(0), call.grad(1));
  }
};

}  // namespace

Var matmul(const Var& a, const Var& b) { return apply(MatmulOp{}, a, b); }

}  // namespace autodiff
