#include "autodiff/ops/position.hpp"

#include <cmath>
#include <limits>

#include "autodiff/tape/op.hpp"
#include "kernels/position.hpp"
#include "ops/check.hpp"
#include "ops/interval.hpp"

namespace autodiff {
namespace {

void check_options(const Check& check, const PositionOptions& options) {
  require::positive(check, "the period", options.period);
  constexpr Index limit = std::numeric_limits<std::int32_t>::max();
  if (options.first < 0 || options.first > limit) {
    check.fail<ValueError>("the first position must be from 0 to {}, not {}", limit, options.first);
  }
}

}  // namespace

Tensor PositionOps::position_encode(Index rows, Index width, double period, DType dtype,
                                    Device device) {
  if (rows < 0) Check("position_encode").fail<ShapeError>("cannot make {} rows", rows);
  return position_encode(Layout{rows}, width, period, dtype, device);
}

Tensor PositionOps::position_encode(const Layout& layout, Index width, double period, DType dtype,
                                    Device device) {
  const Check check("position_encode");
  if (!layout.defined()) check.fail<StateError>("the layout is undefined");
  if (width < 0) check.fail<ShapeError>("cannot make {} columns", width);
  if (!is_real(dtype)) check.fail<TypeError>("the type must be float32 or float64, not {}", dtype);
  check_options(check, {.period = period});
  Tensor y = empty({layout.rows(), width}, dtype, device);
  kernels<PositionKernels>(device).add_positions({}, {.period = period}, layout, y);
  return y;
}

Tensor PositionOps::add_positions(const Tensor& x, const PositionOptions& options,
                                  const Layout& layout) {
  const Check check("add_positions");
  check.real("x", x, 2);
  check_options(check, options);
  const Layout sequences = check.sequences(layout, x.shape(0));
  Tensor y = empty_like(x);
  kernels<PositionKernels>(x.device()).add_positions(x, options, sequences, y);
  return y;
}

namespace {

struct AddPositionsOp {
  static constexpr std::string_view name = "add_positions";
  static constexpr auto rule = Rule::by_hand;
  PositionOptions options;

  Tensor forward(Forward& call, const Tensor& x) const {
    call.keep_layout();
    return PositionOps::add_positions(x, options, call.layout());
  }

  void backprop(Backward& call, const Tensor& dy) const { call.add_grad(0, dy); }

  static Var tangent(const Tangents& call) { return call.tangent(0); }
  static void adjoint(Adjoints& call, const Var& dy) { call.add_grad(0, dy); }
};

}  // namespace

Var add_positions(const Var& x, const PositionOptions& options) {
  return apply(AddPositionsOp{options}, x);
}

}  // namespace autodiff
