#include "kernels/arithmetic.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"
#include "cpu/strided.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

/// An operand along one row: its elements in turn (step 1), or one for all (step 0).
template <class T>
struct Run {
  const T* data;
  Index step;
};

template <class T, class Formula>
HWY_INLINE void map_runs(Run<T> a, Run<T> b, Sink<T> y, Index count, const Formula& formula) {
  const Vec<T> only_a = *a.data;
  const Vec<T> only_b = *b.data;
  for_lanes<T>(count, [&](auto at) {
    at.store(y, formula(a.step == 0 ? only_a : at.load_filled(a.data),
                        b.step == 0 ? only_b : at.load_filled(b.data)));
  });
}

template <std::floating_point T>
HWY_NOINLINE void combine_runs(Arithmetic op, Run<T> a, Run<T> b, Sink<T> y, Index count) {
  using V = Vec<T>;
  switch (op) {
    case Arithmetic::add: return map_runs(a, b, y, count, [](V p, V q) { return p + q; });
    case Arithmetic::sub: return map_runs(a, b, y, count, [](V p, V q) { return p - q; });
    case Arithmetic::mul: return map_runs(a, b, y, count, [](V p, V q) { return p * q; });
    case Arithmetic::div: return map_runs(a, b, y, count, [](V p, V q) { return p / q; });
    case Arithmetic::maximum:
      return map_runs(a, b, y, count, [](V p, V q) { return select(beats(q, p), q, p); });
    case Arithmetic::minimum:
      return map_runs(a, b, y, count, [](V p, V q) { return select(beats(-q, -p), q, p); });
  }
}

template <class T>
T combine_integers(Arithmetic op, T a, T b) {
  using Wrapping = std::make_unsigned_t<T>;
  switch (op) {
    case Arithmetic::add: return static_cast<T>(Wrapping(a) + Wrapping(b));
    case Arithmetic::sub: return static_cast<T>(Wrapping(a) - Wrapping(b));
    case Arithmetic::mul: return static_cast<T>(Wrapping(a) * Wrapping(b));
    case Arithmetic::maximum: return std::max(a, b);
    default: return std::min(a, b);
  }
}

template <std::integral T>
HWY_NOINLINE void combine_runs(Arithmetic op, Run<T> a, Run<T> b, Sink<T> y, Index count) {
  for (Index i = 0; i < count; ++i) {
    y.data[i] = combine_integers(op, a.data[i * a.step], b.data[i * b.step]);
  }
}

/// Each operand has the size of y, or one element.
template <class T>
HWY_INLINE void combine_flat(Arithmetic op, const Tensor& a, const Tensor& b, Into y) {
  const Run<T> left{input<T>(a), a.size() == 1 ? 0 : 1};
  const Run<T> right{input<T>(b), b.size() == 1 ? 0 : 1};
  const Sink<T> sink(y);
  parallel_for(y.tensor->size(), element_grain, [&](Index begin, Index end) {
    combine_runs<T>(op, {left.data + begin * left.step, left.step},
                    {right.data + begin * right.step, right.step}, sink + begin, end - begin);
  });
}

template <class T>
HWY_NOINLINE void combine_broadcast(Arithmetic op, const Tensor& a, const Tensor& b, Into y) {
  const Shape& shape = y.tensor->shape();
  const Walk walk(shape, strides_of(a.shape(), shape.rank()), strides_of(b.shape(), shape.rank()));
  if (walk.rank != 2) {
    return combine_flat<T>(op, broadcast_unless_scalar(a, shape), broadcast_unless_scalar(b, shape),
                           y);
  }
  // A matrix, whose operands are matrices, rows, columns or scalars.
  const T* left = input<T>(a);
  const T* right = input<T>(b);
  const Sink<T> sink(y);
  const Index width = walk.sizes[1];
  parallel_for(walk.sizes[0], row_grain(width), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      combine_runs<T>(op, {left + row * walk.first.steps[0], walk.first.steps[1]},
                      {right + row * walk.second.steps[0], walk.second.steps[1]},
                      sink + row * width, width);
    }
  });
}

struct HostArithmetic final : ArithmeticKernels {
  void combine(Arithmetic op, const Tensor& a, const Tensor& b, Into y) const override {
    const Index size = y.tensor->size();
    if (size == 0) return;
    const bool flat = (a.size() == size || a.size() == 1) && (b.size() == size || b.size() == 1);
    with_any_type(a.dtype(), [&]<class T>(T) {
      if constexpr (!std::is_same_v<T, bool>) {
        flat ? combine_flat<T>(op, a, b, y) : combine_broadcast<T>(op, a, b, y);
      }
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(ArithmeticKernels, HostArithmetic)
