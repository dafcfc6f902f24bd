#include "autodiff/ops/maxout.hpp"

#include <vector>

#include "autodiff/tape/op.hpp"
#include "kernels/maxout.hpp"
#include "kernels/pieces.hpp"
#include "ops/check_which.hpp"
#include "ops/winners.hpp"

namespace autodiff {

MaxoutResult MaxoutOps::maxout(const Tensor& x) {
  const Check check("maxout");
  check.real("x", x);
  if (x.rank() == 0 || x.shape(-1) < 1 || x.shape(-1) > max_pieces) {
    check.fail<ShapeError>("x is {} but its last axis must hold from 1 to 2^24 pieces", x.shape());
  }
  const Shape shape(std::span(x.shape().begin(), x.shape().end() - 1));
  MaxoutResult result{empty_like(x, shape), empty(shape, DType::i32, x.device())};
  kernels<MaxoutKernels>(x.device()).maxout(x, result);
  return result;
}

void MaxoutOps::backprop_maxout(const Tensor& dy, const Tensor& which, Index pieces, Into dx) {
  const Check check("backprop_maxout");
  check.real("dy", dy);
  check_which(check, which, dy);
  check.at_least("the number of pieces", pieces, 1);
  std::vector<Index> sizes(dy.shape().begin(), dy.shape().end());
  sizes.push_back(pieces);
  dx = check.prepare("dx", dx, dy, Shape(sizes));
  if (dx) kernels<MaxoutKernels>(dy.device()).backprop_maxout(dy, which, dx);
}

namespace {

struct MaxoutOp {
  static constexpr std::string_view name = "maxout";
  static constexpr auto rule = Rule::by_hand;
  Saved which;

  Tensor forward(Forward& call, const Tensor& x) {
    const MaxoutResult result = MaxoutOps::maxout(x);
    which = call.save(result.which);
    call.keep_layout();
    return result.y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    MaxoutOps::backprop_maxout(dy, *which, call.shape(0)[-1], call.grad(0));
  }

  [[nodiscard]] Var tangent(const Tangents& call) const {
    return winning_pieces(call.tangent(0), *which);
  }
};

}  // namespace

Var maxout(const Var& x) { return apply(MaxoutOp{}, x); }

}  // namespace autodiff
