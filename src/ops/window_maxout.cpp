#include "kernels/window_maxout.hpp"

#include "autodiff/ops/maxout.hpp"
#include "autodiff/tape/op.hpp"
#include "kernels/pieces.hpp"
#include "ops/check_which.hpp"
#include "ops/window_size.hpp"
#include "ops/winners.hpp"

namespace autodiff {
namespace {

WindowMaxout checked_layer(const Check& check, const Tensor& x, const Tensor& weight, Index window,
                           const Layout& layout) {
  check.real("x", x, 2);
  check.rank("W", weight, 3);
  check.same_type("W", weight, x);
  const Index span = window_span(check, window);
  if (weight.shape(2) != Shape{span, x.shape(1)}.size()) {
    check.fail<ShapeError>("x is {}{} but W {} needs {} columns", x.shape(),
                           window > 0 ? fmt::format(" in windows of {} rows", span) : "",
                           weight.shape(), weight.shape(2));
  }
  if (weight.shape(1) < 1 || weight.shape(1) > max_pieces) {
    check.fail<ShapeError>("W is {} but must hold from 1 to 2^24 pieces", weight.shape());
  }
  return {x, weight, window, check.sequences(layout, x.shape(0))};
}

MaxoutResult run_forward(const Tensor& x, const Tensor& weight, const Tensor& bias, Index window,
                         const Layout& layout, bool keep_which) {
  const Check check("window_maxout");
  const WindowMaxout layer = checked_layer(check, x, weight, window, layout);
  check.like("b", bias, x, {layer.outputs(), layer.pieces()});
  const Shape shape{layer.rows(), layer.outputs()};
  MaxoutResult result{empty_like(x, shape),
                      keep_which ? empty(shape, DType::i32, x.device()) : Tensor()};
  kernels<WindowMaxoutKernels>(x.device()).forward(layer, bias, result);
  return result;
}

}  // namespace

MaxoutResult MaxoutOps::window_maxout(const Tensor& x, const Tensor& weight, const Tensor& bias,
                                      Index window, const Layout& layout) {
  return run_forward(x, weight, bias, window, layout, true);
}

void MaxoutOps::backprop_window_maxout(const Tensor& dy, const Tensor& which, const Tensor& x,
                                       const Tensor& weight, Index window, const Layout& layout,
                                       Into dx, Into dweight, Into dbias) {
  const Check check("backprop_window_maxout");
  const WindowMaxout layer = checked_layer(check, x, weight, window, layout);
  check.like("dy", dy, x, {layer.rows(), layer.outputs()});
  check_which(check, which, dy);
  dx = check.prepare("dx", dx, x);
  dweight = check.prepare("dW", dweight, weight);
  dbias = check.prepare("db", dbias, x, {layer.outputs(), layer.pieces()});
  kernels<WindowMaxoutKernels>(x.device()).backprop(layer, dy, which, dx, dweight, dbias);
}

namespace {

struct WindowMaxoutOp {
  static constexpr std::string_view name = "window_maxout";
  static constexpr auto rule = Rule::by_hand;
  Index window;
  Layout layout;
  Saved saved_x;
  Saved saved_weight;
  Saved which;

  Tensor forward(Forward& call, const Tensor& x, const Tensor& weight, const Tensor& bias) {
    const MaxoutResult result = run_forward(x, weight, bias, window, layout, call.recording());
    saved_x = call.save(x);
    saved_weight = call.save(weight);
    which = call.save(result.which);
    call.keep_layout();
    return result.y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    MaxoutOps::backprop_window_maxout(dy, *which, *saved_x, *saved_weight, window, layout,
                                      call.grad(0), call.grad(1), call.grad(2));
  }

  [[nodiscard]] Var tangent(const Tangents& call) const {
    const auto given = [&](std::size_t input) {
      return call.has(input) ? call.tangent(input) : Var();
    };
    return winners(call).tangent(call.input(0), call.input(1), given(0), given(1), given(2));
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    if (call.wants(0)) call.add_grad(0, winners(call).input_gradient(dy, call.input(1)));
    if (!call.wants(1) && !call.wants(2)) return;
    const std::vector<Var> gradients = winners(call).weight_gradients(dy, call.input(0));
    call.add_grad(1, gradients[0]);
    call.add_grad(2, gradients[1]);
  }

  [[nodiscard]] WindowWinners winners(const RuleCall& call) const {
    return {*which, window, layout, call.input(0).shape(), call.input(1).shape()};
  }
};

}  // namespace

Var window_maxout(const Var& x, const Var& weight, const Var& bias, Index window) {
  const bool rowwise = window == 0 && x.layout().lost();  // so it can do without the sequences
  return apply(WindowMaxoutOp{window, rowwise ? Layout() : x.layout()}, x, weight, bias);
}

}  // namespace autodiff
