#include "autodiff/ops/matmul.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "autodiff/ops/dense.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "kernels/matmul.hpp"
#include "ops/broadcast.hpp"
#include "ops/layout_rules.hpp"
#include "ops/product_gradient.hpp"

namespace autodiff {
namespace {

Shape leading_axes(const Shape& shape) { return Shape(std::span(shape.begin(), shape.end() - 2)); }

/// A stack of matrices, with the leading axes on which `result` has size 1 merged into its axis
/// `depth` (-1 or -2). A product over that axis then sums over them too.
Tensor merged_into_depth(const Tensor& x, int depth, const Shape& result) {
  const int rank = x.rank();
  std::vector<int> order;
  std::vector<int> merged;
  std::vector<Index> sizes(x.shape().begin(), x.shape().end());
  for (int axis = 0; axis < rank - 2; ++axis) {
    const int from_end = axis - rank;
    const bool is_summed = sizes[axis] != 1 && (-from_end > result.rank() || result[from_end] == 1);
    (is_summed ? merged : order).push_back(axis);
    if (is_summed) sizes[rank + depth] *= std::exchange(sizes[axis], 1);
  }
  order.insert(order.end(), {rank - 2, rank - 1});
  order.insert(order.end() + depth, merged.begin(), merged.end());
  return (std::is_sorted(order.begin(), order.end()) ? x : RearrangeOps::transpose(x, order))
      .reshape(Shape(sizes));
}

/// Row vectors as columns, or the reverse, which moves no element.
Tensor turned_vectors(const Tensor& x) {
  return x.reshape(x.shape().with(-2, x.shape(-1)).with(-1, x.shape(-2)));
}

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
  void multiply_back(Tensor p, Tensor q, GemmOptions options, const Tensor& operand,
                     Into gradient) const {
    if (!gradient) return;
    std::vector<Index> sizes(stacked.rank() - operand.rank(), 1);
    sizes.insert(sizes.end(), operand.shape().begin(), operand.shape().end());
    Tensor matrices = gradient.tensor->reshape(Shape(sizes));
    const Index depth = p.shape(options.transpose_a ? -2 : -1);
    if (depth == 1 && options.transpose_b) {  // as rows, a stack of vectors is one matrix
      p = turned_vectors(p);
      q = turned_vectors(q);
      options = {.transpose_a = true};
    }
    // The host adds up a stack's products where they lie. For small ones, a copy is quicker.
    const bool is_large = depth >= 32 && depth * operand.shape(-2) * operand.shape(-1) >= 16384;
    if (!is_large || !p.device().is_cpu()) {
      p = merged_into_depth(p, options.transpose_a ? -2 : -1, operand.shape());
      q = merged_into_depth(q, options.transpose_b ? -1 : -2, operand.shape());
    }
    kernels<MatmulKernels>(p.device()).matmul(p, q, options, {&matrices, gradient.write});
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

/// Each matrix of a stack, transposed.
Var transpose_each(const Var& x) {
  std::vector<int> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[x.rank() - 2], order[x.rank() - 1]);
  return transpose(x, order);
}

struct MatmulOp {
  static constexpr std::string_view name = "matmul";
  static constexpr auto rule = Rule::by_hand;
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

  static Var tangent(const Tangents& call) { return product_tangent(call, matmul); }

  static void adjoint(Adjoints& call, const Var& dy) {
    const Var& a = call.input(0);
    const Var& b = call.input(1);
    const Product product(Check(name), a.value(), b.value());
    const auto shaped = [](const Var& x, const Shape& shape) {
      return (x.shape() == shape ? x : reshape(x, shape)).with_layout({});
    };
    const Var left = shaped(a, product.left.shape());
    const Var right = shaped(b, product.right.shape());
    const Var arriving = shaped(dy, product.stacked);
    const bool is_one = right.rank() == 2;
    if (call.wants(0)) {
      const Var da = is_one ? gemm(arriving, right, {.transpose_b = true})
                            : sum_to(matmul(arriving, transpose_each(right)), left.shape());
      call.add_grad(0, shaped(da, a.shape()));
    }
    if (!call.wants(1)) return;
    if (is_one) return add_product_grad(call, 1, left, arriving);
    call.add_grad(1, matmul(transpose_each(left), arriving));
  }
};

}  // namespace

Var matmul(const Var& a, const Var& b) { return apply(MatmulOp{}, a, b); }

}  // namespace autodiff
