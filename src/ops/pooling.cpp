#include "autodiff/ops/pooling.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/select.hpp"
#include "autodiff/tape/op.hpp"
#include "kernels/pooling.hpp"
#include "ops/check.hpp"
#include "ops/check_which.hpp"

namespace autodiff {
namespace {

void check_none_empty(const Check& check, const Layout& layout) {
  const auto offsets = layout.offsets();
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    if (offsets[s] == offsets[s + 1]) check.fail<ShapeError>("sequence {} is empty", s);
  }
}

void check_row_per_sequence(const Check& check, std::string_view name, const Tensor& x,
                            const Layout& layout) {
  check.real(name, x, 2);
  if (!layout.defined() && !layout.lost()) check.fail<StateError>("the layout is undefined");
  if (x.shape(0) != layout.count()) {
    check.fail<ShapeError>("{} is {} but there are {} sequences", name, x.shape(), layout.count());
  }
}

bool picks_a_row(Pooling kind) { return kind == Pooling::first || kind == Pooling::last; }

void pool(const Check& check, Pooling kind, std::string_view name, const Tensor& x,
          const Layout& layout, Into into) {
  check.real(name, x, 2);
  const Layout sequences = check.sequences(layout, x.shape(0));
  if (picks_a_row(kind)) check_none_empty(check, sequences);
  into = check.prepare("dx", into, x, {sequences.count(), x.shape(1)});
  if (into) kernels<PoolingKernels>(x.device()).pool(kind, x, sequences, into);
}

Tensor pool(const Check& check, Pooling kind, const Tensor& x, const Layout& layout) {
  Tensor y;
  pool(check, kind, "x", x, layout, overwrite(y));
  return y;
}

void unpool(const Check& check, Pooling kind, std::string_view name, const Tensor& x,
            const Layout& layout, Into into) {
  check_row_per_sequence(check, name, x, layout);
  if (picks_a_row(kind)) check_none_empty(check, layout);
  into = check.prepare("dx", into, x, {layout.rows(), x.shape(1)});
  if (into) kernels<PoolingKernels>(x.device()).unpool(kind, x, layout, into);
}

}  // namespace

Tensor PoolingOps::reduce_sum(const Tensor& x, const Layout& layout) {
  return pool(Check("reduce_sum"), Pooling::sum, x, layout);
}

void PoolingOps::backprop_reduce_sum(const Tensor& dy, const Layout& layout, Into dx) {
  unpool(Check("backprop_reduce_sum"), Pooling::sum, "dy", dy, layout, dx);
}

Tensor PoolingOps::reduce_mean(const Tensor& x, const Layout& layout) {
  return pool(Check("reduce_mean"), Pooling::mean, x, layout);
}

void PoolingOps::backprop_reduce_mean(const Tensor& dy, const Layout& layout, Into dx) {
  unpool(Check("backprop_reduce_mean"), Pooling::mean, "dy", dy, layout, dx);
}

Tensor PoolingOps::reduce_first(const Tensor& x, const Layout& layout) {
  return pool(Check("reduce_first"), Pooling::first, x, layout);
}

void PoolingOps::backprop_reduce_first(const Tensor& dy, const Layout& layout, Into dx) {
  unpool(Check("backprop_reduce_first"), Pooling::first, "dy", dy, layout, dx);
}

Tensor PoolingOps::reduce_last(const Tensor& x, const Layout& layout) {
  return pool(Check("reduce_last"), Pooling::last, x, layout);
}

void PoolingOps::backprop_reduce_last(const Tensor& dy, const Layout& layout, Into dx) {
  unpool(Check("backprop_reduce_last"), Pooling::last, "dy", dy, layout, dx);
}

Tensor PoolingOps::repeat_over_sequences(const Tensor& x, const Layout& layout) {
  Tensor y;
  unpool(Check("repeat_over_sequences"), Pooling::sum, "x", x, layout, overwrite(y));
  return y;
}

void PoolingOps::backprop_repeat_over_sequences(const Tensor& dy, const Layout& layout, Into dx) {
  pool(Check("backprop_repeat_over_sequences"), Pooling::sum, "dy", dy, layout, dx);
}

SequenceMaxima PoolingOps::reduce_max(const Tensor& x, const Layout& layout) {
  const Check check("reduce_max");
  check.real("x", x, 2);
  const Layout sequences = check.sequences(layout, x.shape(0));
  check_none_empty(check, sequences);
  const Shape shape{sequences.count(), x.shape(1)};
  SequenceMaxima maxima{empty_like(x, shape), empty(shape, DType::i32, x.device())};
  kernels<PoolingKernels>(x.device()).reduce_max(x, sequences, maxima.values, maxima.which);
  return maxima;
}

void PoolingOps::backprop_reduce_max(const Tensor& dy, const Tensor& which, const Layout& layout,
                                     Into dx) {
  const Check check("backprop_reduce_max");
  check_row_per_sequence(check, "dy", dy, layout);
  check_which(check, which, dy);
  dx = check.prepare("dx", dx, dy, {layout.rows(), dy.shape(1)});
  if (dx) kernels<PoolingKernels>(dy.device()).backprop_reduce_max(dy, which, layout, dx);
}

namespace {

template <auto Pool, auto Backprop>
struct LinearPoolingOp {
  static constexpr auto rule = Rule::linear;
  Layout layout;

  Tensor forward(Forward& call, const Tensor& x) {
    Tensor y = Pool(x, call.layout());
    if (call.recording()) layout = call.layout().or_one_sequence(x.shape(0));
    call.set_layout({});
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const { Backprop(dy, layout, call.grad(0)); }
};

struct ReduceSumOp : LinearPoolingOp<PoolingOps::reduce_sum, PoolingOps::backprop_reduce_sum> {
  static constexpr std::string_view name = "reduce_sum";
};

struct ReduceMeanOp : LinearPoolingOp<PoolingOps::reduce_mean, PoolingOps::backprop_reduce_mean> {
  static constexpr std::string_view name = "reduce_mean";
};

struct ReduceFirstOp
    : LinearPoolingOp<PoolingOps::reduce_first, PoolingOps::backprop_reduce_first> {
  static constexpr std::string_view name = "reduce_first";
};

struct ReduceLastOp : LinearPoolingOp<PoolingOps::reduce_last, PoolingOps::backprop_reduce_last> {
  static constexpr std::string_view name = "reduce_last";
};

struct ReduceMaxOp {
  static constexpr std::string_view name = "reduce_max";
  static constexpr auto rule = Rule::by_hand;
  Layout layout;
  Tensor which;

  Tensor forward(Forward& call, const Tensor& x) {
    SequenceMaxima maxima = PoolingOps::reduce_max(x, call.layout());
    layout = Check(name).sequences(call.layout(), x.shape(0));
    which = std::move(maxima.which);
    call.set_layout({});
    return std::move(maxima.values);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    PoolingOps::backprop_reduce_max(dy, which, layout, call.grad(0));
  }

  [[nodiscard]] Var tangent(const Tangents& call) const {
    const std::vector<Index> starts(layout.offsets().begin(), layout.offsets().end() - 1);
    const Var rows =
        cast(which, DType::i64) + tensor(starts, {layout.count(), 1}).to(which.device());
    return take_along_axis(call.tangent(0).with_layout({}), rows, 0);
  }
};

struct RepeatOverSequencesOp {
  static constexpr std::string_view name = "repeat_over_sequences";
  static constexpr auto rule = Rule::linear;
  Layout layout;

  Tensor forward(Forward& call, const Tensor& x) const {
    call.set_layout(layout);
    return PoolingOps::repeat_over_sequences(x, layout);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    PoolingOps::backprop_repeat_over_sequences(dy, layout, call.grad(0));
  }
};

}  // namespace

Var reduce_sum(const Var& x) { return apply(ReduceSumOp{}, x); }
Var reduce_mean(const Var& x) { return apply(ReduceMeanOp{}, x); }
Var reduce_max(const Var& x) { return apply(ReduceMaxOp{}, x); }
Var reduce_first(const Var& x) { return apply(ReduceFirstOp{}, x); }
Var reduce_last(const Var& x) { return apply(ReduceLastOp{}, x); }

Var repeat_over_sequences(const Var& x, const Layout& layout) {
  return apply(RepeatOverSequencesOp{layout}, x);
}

}  // namespace autodiff
