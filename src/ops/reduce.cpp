#include "autodiff/ops/reduce.hpp"

#include <algorithm>
#include <bitset>

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/tape/op.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/reduce.hpp"
#include "ops/check.hpp"
#include "ops/layout_rules.hpp"

namespace autodiff {
namespace {

/// What reducing some axes does to a shape.
struct Reduction {
  Reduction(const Check& check, const Shape& x, const Axes& axes) {
    if (axes.listed) {
      for (const int axis : *axes.listed) {
        if (reduces[x.resolve(axis)]) check.fail<ShapeError>("axis {} is named twice", axis);
        reduces.set(x.resolve(axis));
      }
    } else {
      reduces.set();
    }
    PerAxis with_ones{};
    PerAxis without{};
    int remaining = 0;
    for (int axis = 0; axis < x.rank(); ++axis) {
      with_ones[axis] = reduces[axis] ? 1 : x[axis];
      if (reduces[axis]) count *= x[axis];
      if (!reduces[axis]) without[remaining++] = x[axis];
    }
    kept = Shape(std::span(with_ones).first(x.rank()));
    dropped = Shape(std::span(without).first(remaining));
  }

  [[nodiscard]] const Shape& shape(const ReduceOptions& options) const {
    return options.keepdims ? kept : dropped;
  }

  void check_dy(const Check& check, const Tensor& dy) const {
    check.real("dy", dy);
    if (dy.shape() != kept) check.shape("dy", dy, dropped);
  }

  [[nodiscard]] double divisor(bool mean) const { return mean ? static_cast<double>(count) : 1; }

  std::bitset<Shape::max_rank> reduces;
  Shape kept;
  Shape dropped;
  Index count = 1;  // of the elements behind each result
};

Tensor add_up(const Check& check, const Tensor& x, const Axes& axes, const ReduceOptions& options,
              bool mean) {
  const Reduction reduction(check, x.shape(), axes);
  Tensor y = empty_like(x, reduction.kept);
  kernels<ReduceKernels>(x.device()).sum(x, reduction.divisor(mean), overwrite(y));
  return y.reshape(reduction.shape(options));
}

void spread(const Check& check, const Tensor& dy, const Shape& x, const Axes& axes, bool mean,
            Into dx) {
  const Reduction reduction(check, x, axes);
  reduction.check_dy(check, dy);
  dx = check.prepare("dx", dx, dy, x);
  if (!dx) return;
  const Tensor factor = full({}, reduction.divisor(mean), dy.dtype(), dy.device());
  kernels<ArithmeticKernels>(dy.device())
      .combine(mean ? Arithmetic::div : Arithmetic::mul, dy.reshape(reduction.kept), factor, dx);
}

/// The extremes of x. Reduced axes that are not neighbours are first moved to the end.
struct Extremes {
  Extremes(const Check& check, Extreme which, const Tensor& x, const Axes& axes,
           const ReduceOptions& options) {
    check.defined("x", x);
    const Reduction reduction(check, x.shape(), axes);
    if (reduction.count == 0) check.fail<ShapeError>("x is {}: a reduced axis is empty", x.shape());
    int begin = 0;
    while (begin < x.rank() && !reduction.reduces[begin]) ++begin;
    int end = begin;
    while (end < x.rank() && reduction.reduces[end]) ++end;
    sizes = around(x.shape(), begin, end);
    if (sizes.size != reduction.count) {
      for (const bool reduced : {false, true}) {
        for (int axis = 0; axis < x.rank(); ++axis) {
          if (reduction.reduces[axis] == reduced) order.push_back(axis);
        }
      }
      sizes = {reduction.dropped.size(), reduction.count, 1};
    }
    searched = order.empty() ? x : RearrangeOps::transpose(x, order);
    values = empty_like(x, reduction.shape(options));
    positions = empty(values.shape(), DType::i64, x.device());
    kernels<ReduceKernels>(x.device()).extreme(which, searched, sizes, values, positions);
  }

  std::vector<int> order;  // empty if x was not transposed
  Around sizes{};
  Tensor searched;
  Tensor values;
  Tensor positions;
};

void backprop_extreme(const Check& check, Extreme which, const Tensor& dy, const Tensor& x,
                      const Axes& axes, Into dx) {
  const Extremes found(check, which, x, axes, {});
  Reduction(check, x.shape(), axes).check_dy(check, dy);
  check.same_type("dy", dy, x);
  dx = check.prepare("dx", dx, x);
  if (!dx) return;
  const auto& reduce = kernels<ReduceKernels>(x.device());
  if (found.order.empty()) {
    clear_unless_adding(dx);
    return reduce.add_at(dy, found.positions, found.sizes, *dx.tensor);
  }
  Tensor transposed = zeros_like(found.searched);
  reduce.add_at(dy, found.positions, found.sizes, transposed);
  RearrangeOps::backprop_transpose(transposed, found.order, dx);
}

}  // namespace

Tensor ReduceOps::sum(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  const Check check("sum");
  check.defined("x", x);
  const bool wide = is_real(x.dtype()) || x.dtype() == DType::u64;
  return add_up(check, wide ? x : x.to(DType::i64), axes, options, false);
}

Tensor ReduceOps::mean(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  const Check check("mean");
  check.real("x", x);
  return add_up(check, x, axes, options, true);
}

Tensor ReduceOps::max(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return Extremes(Check("max"), Extreme::max, x, axes, options).values;
}

Tensor ReduceOps::min(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return Extremes(Check("min"), Extreme::min, x, axes, options).values;
}

Tensor ReduceOps::argmax(const Tensor& x, int axis, const ReduceOptions& options) {
  return Extremes(Check("argmax"), Extreme::max, x, axis, options).positions;
}

Tensor ReduceOps::argmin(const Tensor& x, int axis, const ReduceOptions& options) {
  return Extremes(Check("argmin"), Extreme::min, x, axis, options).positions;
}

void ReduceOps::backprop_sum(const Tensor& dy, const Shape& x, const Axes& axes, Into dx) {
  spread(Check("backprop_sum"), dy, x, axes, false, dx);
}

void ReduceOps::backprop_mean(const Tensor& dy, const Shape& x, const Axes& axes, Into dx) {
  spread(Check("backprop_mean"), dy, x, axes, true, dx);
}

void ReduceOps::backprop_max(const Tensor& dy, const Tensor& x, const Axes& axes, Into dx) {
  backprop_extreme(Check("backprop_max"), Extreme::max, dy, x, axes, dx);
}

void ReduceOps::backprop_min(const Tensor& dy, const Tensor& x, const Axes& axes, Into dx) {
  backprop_extreme(Check("backprop_min"), Extreme::min, dy, x, axes, dx);
}

namespace {

void keep_layout_unless_reduced(Forward& call, const Tensor& x, const Axes& axes) {
  const auto is_first = [&](int axis) { return x.shape().resolve(axis) == 0; };
  keep_layout_if(call, axes.listed && std::ranges::none_of(*axes.listed, is_first));
}

template <auto Kernel, auto Backprop, bool Mean>
struct AddUpOp {
  static constexpr auto rule = Rule::linear;
  Axes axes;
  ReduceOptions options;

  Tensor forward(Forward& call, const Tensor& x) const {
    keep_layout_unless_reduced(call, x, axes);
    return Kernel(x, axes, options);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    Backprop(dy, call.shape(0), axes, call.grad(0));
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    const Shape& x = call.input().shape();
    const Reduction reduction(Check("adjoint"), x, axes);
    const Var each = Mean && reduction.count > 0 ? dy / reduction.count : dy;
    call.add_grad(0, broadcast_to(reshape(each, reduction.kept), x));
  }
};

/// Whether each element is the one that a maximum or a minimum took.
template <auto Backprop>
struct WinnersOp {
  std::string_view name;
  Axes axes;

  Tensor forward(Forward& call, const Tensor& x) const {
    call.keep_layout();
    const Shape kept = Reduction(Check(name), x.shape(), axes).kept;
    Tensor taken;
    Backprop(ones(kept, x.dtype(), x.device()), x, axes, overwrite(taken));
    return taken.to(DType::boolean);
  }
};

template <auto Kernel, auto Backprop>
struct ExtremeOp {
  static constexpr auto rule = Rule::by_hand;
  Axes axes;
  ReduceOptions options;
  Saved saved_x;

  Tensor forward(Forward& call, const Tensor& x) {
    keep_layout_unless_reduced(call, x, axes);
    saved_x = call.save(x);
    return Kernel(x, axes, options);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    Backprop(dy, *saved_x, axes, call.grad(0));
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    const Var& x = call.input();
    const Shape kept = Reduction(Check("adjoint"), x.shape(), axes).kept;
    call.add_grad(0, where(apply(WinnersOp<Backprop>{"winners", axes}, x), reshape(dy, kept), 0));
  }
};

template <auto Kernel>
struct PositionOp {
  int axis;
  ReduceOptions options;

  Tensor forward(Forward& call, const Tensor& x) const {
    keep_layout_if(call, x.shape().resolve(axis) != 0);
    return Kernel(x, axis, options);
  }
};

struct SumOp : AddUpOp<ReduceOps::sum, ReduceOps::backprop_sum, false> {
  static constexpr std::string_view name = "sum";
};

struct MeanOp : AddUpOp<ReduceOps::mean, ReduceOps::backprop_mean, true> {
  static constexpr std::string_view name = "mean";
};

struct MaxOp : ExtremeOp<ReduceOps::max, ReduceOps::backprop_max> {
  static constexpr std::string_view name = "max";
};

struct MinOp : ExtremeOp<ReduceOps::min, ReduceOps::backprop_min> {
  static constexpr std::string_view name = "min";
};

struct ArgmaxOp : PositionOp<ReduceOps::argmax> {
  static constexpr std::string_view name = "argmax";
};

struct ArgminOp : PositionOp<ReduceOps::argmin> {
  static constexpr std::string_view name = "argmin";
};

}  // namespace

Var sum(const Var& x, const Axes& axes, const ReduceOptions& options) {
  return apply(SumOp{{axes, options}}, x);
}

Var mean(const Var& x, const Axes& axes, const ReduceOptions& options) {
  if (x.defined() && !is_real(x.dtype())) {
    const Var wide = x.dtype() == DType::boolean ? cast(x, DType::f32) : cast(x, DType::f64);
    return cast(mean(wide, axes, options), DType::f32);
  }
  return apply(MeanOp{{axes, options}}, x);
}

Var max(const Var& x, const Axes& axes, const ReduceOptions& options) {
  return apply(MaxOp{{axes, options}}, x);
}

Var min(const Var& x, const Axes& axes, const ReduceOptions& options) {
  return apply(MinOp{{axes, options}}, x);
}

Var argmax(const Var& x, int axis, const ReduceOptions& options) {
  return apply(ArgmaxOp{{axis, options}}, x);
}

Var argmin(const Var& x, int axis, const ReduceOptions& options) {
  return apply(ArgminOp{{axis, options}}, x);
}

}  // namespace autodiff
