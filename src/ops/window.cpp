#include "autodiff/ops/window.hpp"

#include "autodiff/tape/op.hpp"
#include "kernels/window.hpp"
#include "ops/window_size.hpp"

namespace autodiff {

Tensor WindowOps::seq2col(const Tensor& x, Index window, const Layout& layout) {
  const Check check("seq2col");
  check.real("x", x, 2);
  const Layout sequences = check.sequences(layout, x.shape(0));
  const Index width = Shape{window_span(check, window), x.shape(1)}.size();
  Tensor y = empty_like(x, {x.shape(0), width});
  kernels<WindowKernels>(x.device()).seq2col(x, window, sequences, y);
  return y;
}

void WindowOps::backprop_seq2col(const Tensor& dy, Index window, const Layout& layout, Into dx) {
  const Check check("backprop_seq2col");
  check.real("dy", dy, 2);
  const Layout sequences = check.sequences(layout, dy.shape(0));
  const Index span = window_span(check, window);
  if (dy.shape(1) % span != 0) {
    check.fail<ShapeError>("dy is {} but window {} needs a multiple of {} columns", dy.shape(),
                           window, span);
  }
  dx = check.prepare("dx", dx, dy, {dy.shape(0), dy.shape(1) / span});
  if (dx) kernels<WindowKernels>(dy.device()).backprop_seq2col(dy, window, sequences, dx);
}

namespace {

struct Seq2ColOp {
  static constexpr std::string_view name = "seq2col";
  static constexpr auto rule = Rule::linear;
  Index window;
  Layout layout;

  Tensor forward(Forward& call, const Tensor& x) const {
    call.keep_layout();
    return WindowOps::seq2col(x, window, layout);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    WindowOps::backprop_seq2col(dy, window, layout, call.grad(0));
  }
};

}  // namespace

Var seq2col(const Var& x, Index window) { return apply(Seq2ColOp{window, x.layout()}, x); }

}  // namespace autodiff
