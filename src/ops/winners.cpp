#include "ops/winners.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/dense.hpp"
#include "autodiff/ops/maxout.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/select.hpp"
#include "autodiff/ops/window.hpp"
#include "autodiff/tape/op.hpp"
#include "ops/check.hpp"
#include "ops/combine.hpp"
#include "ops/product_gradient.hpp"

namespace autodiff {
namespace {

struct WinnersInputGradientOp {
  static constexpr std::string_view name = "window_maxout";
  static constexpr auto rule = Rule::by_hand;
  WindowWinners winners;

  Tensor forward(Forward& call, const Tensor& dy, const Tensor& weight) const {
    Tensor dx = empty_like(dy, winners.x_shape);  // and stands in for x, which is not read
    MaxoutOps::backprop_window_maxout(dy, winners.which, dx, weight, winners.window, winners.layout,
                                      overwrite(dx), {}, {});
    call.set_layout(winners.layout);
    return dx;
  }

  [[nodiscard]] Var tangent(const Tangents& call) const {
    return plus(call.has(0) ? winners.input_gradient(call.tangent(0), call.input(1)) : Var(),
                call.has(1) ? winners.input_gradient(call.input(0), call.tangent(1)) : Var());
  }

  void adjoint(Adjoints& call, const Var& dx) const {
    if (call.wants(0)) call.add_grad(0, winners.tangent({}, call.input(1), dx, {}, {}));
    if (call.wants(1)) call.add_grad(1, winners.weight_gradients(call.input(0), dx)[0]);
  }
};

struct WinnersWeightGradientsOp {
  static constexpr std::string_view name = "window_maxout";
  static constexpr auto rule = Rule::by_hand;
  WindowWinners winners;

  std::vector<Tensor> forward(Forward& call, const Tensor& dy, const Tensor& x) const {
    Tensor dweight = empty_like(dy, winners.weight_shape);  // and stands in for W, likewise
    Tensor dbias;
    MaxoutOps::backprop_window_maxout(dy, winners.which, x, dweight, winners.window, winners.layout,
                                      {}, overwrite(dweight), overwrite(dbias));
    call.set_layout({});
    return {dweight, dbias};
  }

  [[nodiscard]] std::vector<Var> tangent(const Tangents& call) const {
    std::vector<Var> result(2);
    if (call.has(0)) result = winners.weight_gradients(call.tangent(0), call.input(1));
    if (call.has(1)) {
      result[0] = plus(result[0], winners.weight_gradients(call.input(0), call.tangent(1))[0]);
    }
    return result;
  }

  void adjoint(Adjoints& call, std::span<const Var> d) const {
    if (call.wants(0)) call.add_grad(0, winners.tangent(call.input(1), {}, {}, d[0], d[1]));
    if (call.wants(1) && d[0].defined())
      call.add_grad(1, winners.input_gradient(call.input(0), d[0]));
  }
};

}  // namespace

Var winning_pieces(const Var& x, const Tensor& which) {
  return reshape(take_along_axis(x, which.reshape(x.shape().with(-1, 1)), -1), which.shape());
}

Var WindowWinners::tangent(const Var& x, const Var& weight, const Var& dx, const Var& dweight,
                           const Var& dbias) const {
  const Shape pieces{x_shape[0], weight_shape[0], weight_shape[1]};
  const Index columns = pieces[1] * pieces[2];
  Var bias = dbias.defined() ? reshape(dbias.with_layout({}), {columns}) : Var();
  Var scores;
  const auto add_product = [&](const Var& rows, const Var& matrices) {
    const Var windows = window > 0 ? seq2col(rows.with_layout(layout), window) : rows;
    const Var matrix = reshape(matrices, {columns, weight_shape[2]});
    scores = plus(scores, exact_affine(windows, matrix, std::exchange(bias, {})));
  };
  if (dx.defined()) add_product(dx, weight);
  if (dweight.defined()) add_product(x, dweight);
  if (!scores.defined()) scores = broadcast_to(bias, {pieces[0], columns});
  return winning_pieces(reshape(scores, pieces), which);
}

Var WindowWinners::input_gradient(const Var& dy, const Var& weight) const {
  return apply(WinnersInputGradientOp{*this}, dy, weight);
}

std::vector<Var> WindowWinners::weight_gradients(const Var& dy, const Var& x) const {
  return apply(WinnersWeightGradientsOp{*this}, dy, x);
}

}  // namespace autodiff
