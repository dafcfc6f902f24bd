#include "autodiff/ops/rearrange.hpp"

#include <algorithm>

#include "autodiff/ops/embedding.hpp"
#include "core/join.hpp"
#include "kernels/rearrange.hpp"
#include "ops/block.hpp"
#include "ops/broadcast.hpp"
#include "ops/inverse_order.hpp"
#include "ops/layout_rules.hpp"

namespace autodiff {
namespace {

/// The order with every axis spelt out, and none negative.
std::vector<int> full_order(const Check& check, const Shape& shape, const std::vector<int>& order) {
  std::vector<int> reversed(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) reversed[axis] = shape.rank() - 1 - axis;
  if (order.empty()) return reversed;
  std::vector<int> axes = order;
  for (int& axis : axes) axis = shape.resolve(axis);
  if (!std::is_permutation(axes.begin(), axes.end(), reversed.begin(), reversed.end())) {
    check.fail<ShapeError>("[{}] is not an order of the axes of {}", join_text(order, ", "), shape);
  }
  return axes;
}

Block transposed(const Shape& x, const std::vector<int>& axes) {
  const Strides own = strides_of(x);
  PerAxis sizes{};
  Strides strides;
  for (int axis = 0; axis < x.rank(); ++axis) {
    sizes[axis] = x[axes[axis]];
    strides.steps[axis] = own.steps[axes[axis]];
  }
  return {Shape(std::span(sizes).first(x.rank())), strides};
}

Block sliced(const Check& check, const Shape& x, const SliceOptions& options) {
  if (options.step == 0) check.fail<ValueError>("the step must not be 0");
  const int axis = x.resolve(options.axis);
  const Index size = x[axis];
  const Index step = std::clamp(options.step, -size - 1, size + 1);  // so nothing overflows
  const Index low = step > 0 ? 0 : -1;
  const Index high = low + size;
  const auto place = [&](std::optional<Index> given, Index otherwise) {
    return given ? std::clamp(*given < 0 ? *given + size : *given, low, high) : otherwise;
  };
  const Index start = place(options.start, step > 0 ? low : high);
  const Index stop = place(options.stop, step > 0 ? high : low);
  const Index count = std::max<Index>(0, (stop - start + step + (step > 0 ? -1 : 1)) / step);
  Strides strides = strides_of(x);
  strides.offset = start * strides.steps[axis];
  strides.steps[axis] *= step;
  return {x.with(axis, count), strides};
}

/// x as (rows, repeats, width).
Block tiled(const Check& check, const Shape& x, Index repeats) {
  if (repeats < 0) check.fail<ValueError>("repeats must not be negative, but is {}", repeats);
  return {{x.with(-1, 1).size(), repeats, x[-1]}, {{x[-1], 0, 1}}};
}

Shape taken_shape(const Check& check, const Shape& x, const Tensor& indices) {
  if (x.rank() == 0) check.fail<ShapeError>("x is a scalar, and has no rows");
  std::vector<Index> sizes(indices.shape().begin(), indices.shape().end());
  sizes.insert(sizes.end(), x.begin() + 1, x.end());
  return Shape(sizes);
}

}  // namespace

Tensor RearrangeOps::transpose(const Tensor& x, const std::vector<int>& order) {
  const Check check("transpose");
  check.defined("x", x);
  return copy_out(x, transposed(x.shape(), full_order(check, x.shape(), order)));
}

void RearrangeOps::backprop_transpose(const Tensor& dy, const std::vector<int>& order, Into dx) {
  const Check check("backprop_transpose");
  check.real("dy", dy);
  const Block block =
      transposed(dy.shape(), inverse_order<int>(full_order(check, dy.shape(), order)));
  dx = check.prepare("dx", dx, dy, block.shape);
  if (!dx) return;
  kernels<RearrangeKernels>(dy.device())
      .copy(block.shape, dy, block.strides, dx, strides_of(block.shape));
}

Tensor RearrangeOps::slice(const Tensor& x, const SliceOptions& options) {
  const Check check("slice");
  check.defined("x", x);
  return copy_out(x, sliced(check, x.shape(), options));
}

void RearrangeOps::backprop_slice(const Tensor& dy, const Shape& x, const SliceOptions& options,
                                  Into dx) {
  const Check check("backprop_slice");
  const Block block = sliced(check, x, options);
  check.real("dy", dy);
  check.shape("dy", dy, block.shape);
  copy_in(dy, block, check.prepare("dx", dx, dy, x));
}

Tensor RearrangeOps::tile(const Tensor& x, Index repeats) {
  const Check check("tile");
  check.defined("x", x);
  const Tensor y = copy_out(x, tiled(check, x.shape(), repeats));
  return y.reshape(x.shape().with(-1, repeats * x.shape(-1)));
}

void RearrangeOps::backprop_tile(const Tensor& dy, const Shape& x, Index repeats, Into dx) {
  const Check check("backprop_tile");
  const Block block = tiled(check, x, repeats);
  check.real("dy", dy);
  check.shape("dy", dy, x.with(-1, repeats * x[-1]));
  copy_in(dy, block, check.prepare("dx", dx, dy, x));
}

Tensor RearrangeOps::take(const Tensor& x, const Tensor& indices) {
  const Check check("take");
  check.defined("x", x);
  const Tensor wide = check.indices("the indices", indices, x);
  Tensor y = empty_like(x, taken_shape(check, x.shape(), wide));
  kernels<RearrangeKernels>(x.device()).take(x, wide, y);
  return y;
}

void RearrangeOps::backprop_take(const Tensor& dy, const Shape& x, const Tensor& indices, Into dx) {
  const Check check("backprop_take");
  check.real("dy", dy);
  const Tensor wide = check.indices("the indices", indices, dy);
  check.shape("dy", dy, taken_shape(check, x, wide));
  dx = check.prepare("dx", dx, dy, x);
  if (!dx) return;
  const Index width = x.with(0, 1).size();
  Tensor rows = dx.tensor->reshape({x[0], width});
  EmbeddingOps::backprop_gather_add(dy.reshape({wide.size(), width}), wide.reshape({wide.size()}),
                                    x[0], {&rows, dx.write});
}

namespace {

struct ReshapeOp {
  static constexpr std::string_view name = "reshape";
  static constexpr auto rule = Rule::linear;
  Shape shape;

  Tensor forward(Forward& call, const Tensor& x) const {
    Tensor y = x.reshape(shape);
    call.drop_layout();
    if (call.layout().defined() && y.rank() > 0) {
      if (Layout layout = reshaped(call.layout(), y.shape(0)); layout.defined()) {
        call.set_layout(std::move(layout));
      }
    }
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    call.add_grad(0, dy.reshape(call.shape(0)));
  }

  static void adjoint(Adjoints& call, const Var& dy) {
    call.add_grad(0, reshape(dy, call.input().shape()));
  }
};

struct TransposeOp {
  static constexpr std::string_view name = "transpose";
  static constexpr auto rule = Rule::linear;
  std::vector<int> order;

  Tensor forward(Forward& call, const Tensor& x) {
    order = full_order(Check(name), x.shape(), order);
    keep_layout_if(call, order.empty() || order[0] == 0);
    return RearrangeOps::transpose(x, order);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    RearrangeOps::backprop_transpose(dy, order, call.grad(0));
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    call.add_grad(0, transpose(dy, inverse_order<int>(order)));
  }
};

struct SliceOp : GatherBlock {
  static constexpr std::string_view name = "slice";
  SliceOptions options;

  Tensor forward(Forward& call, const Tensor& x) {
    block = sliced(Check(name), x.shape(), options);
    Tensor y = copy_out(x, block);
    const bool of_rows = x.shape().resolve(options.axis) == 0;
    keep_layout_if(call, !of_rows || (options.step == 1 && y.shape(0) == x.shape(0)));
    if (of_rows && call.layout().defined() && y.shape(0) < x.shape(0) &&
        takes_one_sequence(call.layout())) {
      call.set_layout({});
    }
    return y;
  }

  [[nodiscard]] bool takes_one_sequence(const Layout& layout) const {
    const auto [count, rows] =
        sliced(Check(name), {layout.rows()},
               {.axis = 0, .start = options.start, .stop = options.stop, .step = options.step});
    const Index end = rows.offset + (count[0] - 1) * rows.steps[0];
    return count[0] == 0 ||
           within_one_sequence(layout, std::min(rows.offset, end), std::max(rows.offset, end));
  }
};

struct TileOp : GatherBlock {
  static constexpr std::string_view name = "tile";
  Index repeats;

  Tensor forward(Forward& call, const Tensor& x) {
    keep_layout_if(call, x.rank() > 1 || repeats == 1);
    block = tiled(Check(name), x.shape(), repeats);
    return RearrangeOps::tile(x, repeats);
  }
};

struct TakeOp {
  static constexpr std::string_view name = "take";
  static constexpr auto rule = Rule::linear;
  Saved saved_indices;

  Tensor forward(Forward& call, const Tensor& x, const Tensor& indices) {
    saved_indices = call.save(indices);
    call.keep_layout(1);
    return RearrangeOps::take(x, indices);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    RearrangeOps::backprop_take(dy, call.shape(0), *saved_indices,
                                call.grad_rows(0, *saved_indices));
  }
};

struct CastOp {
  static constexpr std::string_view name = "cast";
  static constexpr auto rule = Rule::linear;
  DType to;
  DType from;

  Tensor forward(Forward& call, const Tensor& x) const {
    call.keep_layout();
    return x.to(to);
  }

  void backprop(Backward& call, const Tensor& dy) const { call.add_grad(0, dy.to(from)); }
  void adjoint(Adjoints& call, const Var& dy) const { call.add_grad(0, cast(dy, from)); }
};

}  // namespace

Var reshape(const Var& x, const Shape& shape) { return apply(ReshapeOp{shape}, x); }

Var reshape(const Var& x, std::span<const Index> sizes) {
  return reshape(x, detail::reshaped(x.shape(), sizes));
}

Var reshape(const Var& x, std::initializer_list<Index> sizes) {
  return reshape(x, std::span(sizes));
}

Var transpose(const Var& x, const std::vector<int>& order) { return apply(TransposeOp{order}, x); }

Var slice(const Var& x, const SliceOptions& options) { return apply(SliceOp{{}, options}, x); }

Var tile(const Var& x, Index repeats) { return apply(TileOp{{}, repeats}, x); }

Var take(const Var& x, const Var& indices) { return apply(TakeOp{}, x, indices); }

Var cast(const Var& x, DType dtype) { return apply(CastOp{dtype, x.dtype()}, x); }

}  // namespace autodiff
