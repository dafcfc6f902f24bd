#include "autodiff/ops/reduce.hpp"

#include <algorithm>
#include <bitset>

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/tape/op.hpp"
#include "kernels/accumulate.hpp"
#include "kernels/reduce.hpp"
#include "ops/check.hpp"
#include "ops/layout_rules.hpp"
#include "tape/lean_gradients.hpp"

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

/// What each reduced element gets of dy, with 1 on the reduced axes.
Tensor share_of(const Tensor& dy, const Reduction& reduction, bool mean) {
  if (!mean || reduction.count <= 1) return dy.reshape(reduction.kept);
  Tensor share = empty_like(dy, reduction.kept);
  kernels<ReduceKernels>(dy.device())
      .sum(dy.reshape(reduction.kept), reduction.divisor(mean), overwrite(share));
  return share;
}

void spread(const Check& check, const Tensor& dy, const Shape& x, const Axes& axes, bool mean,
            Into dx) {
  const Reduction reduction(check, x, axes);
  reduction.check_dy(check, dy);
  dx = check.prepare("dx", dx, dy, x);
  if (dx) kernels<AccumulateKernels>(dy.device()).accumulate(share_of(dy, reduction, mean), 1, dx);
}

/// The search for extremes. It takes one run of neighbouring axes at a time, from the last, so that
/// the first in row-major order wins a tie.
class Search {
 public:
  /// The extremes. With `locate`, their positions are kept.
  Tensor run(const Check& check, Extreme which, const Tensor& x, const Axes& axes,
             const ReduceOptions& options, bool locate) {
    check.defined("x", x);
    const Reduction reduction(check, x.shape(), axes);
    if (reduction.count == 0) check.fail<ShapeError>("x is {}: a reduced axis is empty", x.shape());
    stages_.clear();
    Tensor values = x;
    Shape shape = x.shape();
    for (int end = x.rank(); stages_.empty() || values.size() > reduction.kept.size();) {
      while (end > 0 && (!reduction.reduces[end - 1] || shape[end - 1] == 1)) --end;
      int begin = end;
      while (begin > 0 && (reduction.reduces[begin - 1] || shape[begin - 1] == 1)) --begin;
      Stage& stage = stages_.emplace_back(Stage{around(shape, begin, end)});
      for (; end > begin; --end) shape = shape.with(end - 1, 1);
      Tensor found = empty_like(x, shape);
      if (locate) stage.positions = empty(shape, DType::i64, x.device());
      kernels<ReduceKernels>(x.device())
          .extreme(which, values, stage.sizes, found, stage.positions);
      values = std::move(found);
    }
    return values.reshape(reduction.shape(options));
  }

  /// Along the only axis.
  [[nodiscard]] const Tensor& positions() const { return stages_.front().positions; }

  /// Sends dy to where the extremes were, in a prepared destination.
  void backprop(Tensor dy, Into dx) const {
    const auto& reduce = kernels<ReduceKernels>(dy.device());
    for (std::size_t i = stages_.size() - 1; i > 0; --i) {
      Tensor wider = zeros(stages_[i - 1].positions.shape(), dy.dtype(), dy.device());
      reduce.add_at(dy, stages_[i].positions, stages_[i].sizes, wider);
      dy = std::move(wider);
    }
    clear_unless_adding(dx);
    reduce.add_at(dy, stages_[0].positions, stages_[0].sizes, *dx.tensor);
  }

 private:
  struct Stage {
    Around sizes;
    Tensor positions;
  };

  std::vector<Stage> stages_;
};

Tensor find_positions(const Check& check, Extreme which, const Tensor& x, int axis,
                      const ReduceOptions& options) {
  Search search;
  const Tensor values = search.run(check, which, x, axis, options, true);
  return search.positions().reshape(values.shape());
}

void backprop_extreme(const Check& check, Extreme which, const Tensor& dy, const Tensor& x,
                      const Axes& axes, Into dx) {
  Search search;
  search.run(check, which, x, axes, {}, true);
  Reduction(check, x.shape(), axes).check_dy(check, dy);
  check.same_type("dy", dy, x);
  dx = check.prepare("dx", dx, x);
  if (dx) search.backprop(dy, dx);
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
  return Search().run(Check("max"), Extreme::max, x, axes, options, false);
}

Tensor ReduceOps::min(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return Search().run(Check("min"), Extreme::min, x, axes, options, false);
}

Tensor ReduceOps::argmax(const Tensor& x, int axis, const ReduceOptions& options) {
  return find_positions(Check("argmax"), Extreme::max, x, axis, options);
}

Tensor ReduceOps::argmin(const Tensor& x, int axis, const ReduceOptions& options) {
  return find_positions(Check("argmin"), Extreme::min, x, axis, options);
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

template <auto Kernel, bool Mean>
struct AddUpOp {
  static constexpr auto rule = Rule::linear;
  Axes axes;
  ReduceOptions options;

  Tensor forward(Forward& call, const Tensor& x) const {
    keep_layout_unless_reduced(call, x, axes);
    return Kernel(x, axes, options);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    if (!call.wants(0)) return;
    add_compact_grad(call, 0,
                     share_of(dy, Reduction(Check("backprop"), call.shape(0), axes), Mean));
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

template <Extreme Which, auto Backprop>
struct ExtremeOp {
  static constexpr auto rule = Rule::by_hand;
  Axes axes;
  ReduceOptions options;
  Search search;

  Tensor forward(Forward& call, const Tensor& x) {
    keep_layout_unless_reduced(call, x, axes);
    return search.run(Check(Which == Extreme::max ? "max" : "min"), Which, x, axes, options,
                      call.recording());
  }

  void backprop(Backward& call, const Tensor& dy) const {
    if (call.wants(0)) search.backprop(dy, prepared_grad(call, 0));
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

struct SumOp : AddUpOp<ReduceOps::sum, false> {
  static constexpr std::string_view name = "sum";
};

struct MeanOp : AddUpOp<ReduceOps::mean, true> {
  static constexpr std::string_view name = "mean";
};

struct MaxOp : ExtremeOp<Extreme::max, ReduceOps::backprop_max> {
  static constexpr std::string_view name = "max";
};

struct MinOp : ExtremeOp<Extreme::min, ReduceOps::backprop_min> {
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
