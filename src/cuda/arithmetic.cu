// Element-wise work on two or three operands: arithmetic, comparisons and accumulation.

#include "kernels/arithmetic.hpp"

#include "cuda/families.hpp"
#include "cuda/scalar.cuh"
#include "cuda/strided_index.cuh"
#include "kernels/accumulate.hpp"
#include "kernels/common_shape.hpp"
#include "kernels/formulas/formula.hpp"
#include "kernels/logic.hpp"
#include "kernels/reduce.hpp"

namespace autodiff::gpu {
namespace {

#include "kernels/formulas/binary-inl.hpp"

/// Calls `body(whole)` with y; or, if y is smaller than the operands, with a tensor to sum into it.
template <class Body>
void summing_into(Into y, std::initializer_list<const Tensor*> operands, const Body& body) {
  const Shape shape = common_shape(operands, *y.tensor);
  if (shape == y.tensor->shape()) return body(y);
  Tensor whole = empty_like(*y.tensor, shape);
  body(overwrite(whole));
  kernels<ReduceKernels>(whole.device()).sum(whole, 1, y);
}

template <Arithmetic Op, class T>
void combine_reals(const Tensor& a, const Tensor& b, Into y) {
  const Spread<T> left(a, y.tensor->shape());
  const Spread<T> right(b, y.tensor->shape());
  const Sink<T> sink(y);
  for_each(a.device(), y.tensor->size(),
           [=] __device__(Index i) { sink.put(i, combined<Op>(left[i], right[i])); });
}

template <Partial Of, class T>
void put_partials(const Tensor& dy, const Tensor& a, const Tensor& b, Into y) {
  const Spread<T> arriving(dy, y.tensor->shape());
  const Spread<T> left(a, y.tensor->shape());
  const Spread<T> right(b, y.tensor->shape());
  const Sink<T> sink(y);
  for_each(a.device(), y.tensor->size(),
           [=] __device__(Index i) { sink.put(i, gradient<Of>(arriving[i], left[i], right[i])); });
}

template <class T>
__device__ T combined_integers(Arithmetic op, T a, T b) {
  using Wrapping = std::make_unsigned_t<T>;
  switch (op) {
    case Arithmetic::add: return static_cast<T>(Wrapping(a) + Wrapping(b));
    case Arithmetic::sub: return static_cast<T>(Wrapping(a) - Wrapping(b));
    case Arithmetic::mul: return static_cast<T>(Wrapping(a) * Wrapping(b));
    case Arithmetic::maximum: return b > a ? b : a;
    default: return b < a ? b : a;
  }
}

template <class T>
void combine_integers(Arithmetic op, const Tensor& a, const Tensor& b, Tensor& y) {
  const Spread<T> left(a, y.shape());
  const Spread<T> right(b, y.shape());
  T* out = output<T>(y);
  for_each(a.device(), y.size(),
           [=] __device__(Index i) { out[i] = combined_integers(op, left[i], right[i]); });
}

template <class T>
__device__ bool holds(Comparison op, T a, T b) {
  switch (op) {
    case Comparison::equal: return a == b;
    case Comparison::not_equal: return a != b;
    case Comparison::less: return a < b;
    case Comparison::less_equal: return a <= b;
    default: return a == b || (is_nan(a) && is_nan(b));
  }
}

template <class T>
void compare_elements(Comparison op, const Tensor& a, const Tensor& b, Tensor& y) {
  const Spread<T> left(a, y.shape());
  const Spread<T> right(b, y.shape());
  bool* out = output<bool>(y);
  for_each(y.device(), y.size(),
           [=] __device__(Index i) { out[i] = holds(op, left[i], right[i]); });
}

template <class T>
void choose_elements(const Tensor& condition, const Tensor& a, const Tensor& b, Tensor& y) {
  const Spread<bool> chosen(condition, y.shape());
  const Spread<T> yes(a, y.shape());
  const Spread<T> no(b, y.shape());
  T* out = output<T>(y);
  for_each(y.device(), y.size(), [=] __device__(Index i) { out[i] = chosen[i] ? yes[i] : no[i]; });
}

template <class T>
void mask_elements(const Tensor& condition, bool wanted, const Tensor& x, Into y) {
  const Spread<bool> flags(condition, y.tensor->shape());
  const Spread<T> from(x, y.tensor->shape());
  const Sink<T> to(y);
  for_each(x.device(), y.tensor->size(),
           [=] __device__(Index i) { to.put(i, flags[i] == wanted ? from[i] : T(0)); });
}

template <class T>
void add_scaled(const Tensor& source, T scale, Into destination) {
  const Spread<T> from(source, destination.tensor->shape());
  const Sink<T> to(destination);
  for_each(source.device(), destination.tensor->size(),
           [=] __device__(Index i) { to.put(i, scale * from[i]); });
}

struct DeviceArithmetic final : ArithmeticKernels {
  void combine(Arithmetic op, const Tensor& a, const Tensor& b, Into y) const override {
    with_any_type(a.dtype(), [&]<class T>(T) {
      if constexpr (std::is_floating_point_v<T>) {
        const auto kernel =
            with_enumerator(op, []<class Op>(Op) { return &combine_reals<Op::value, T>; });
        summing_into(y, {&a, &b}, [&](Into whole) { kernel(a, b, whole); });
      } else if constexpr (!std::is_same_v<T, bool>) {
        combine_integers<T>(op, a, b, *y.tensor);
      }
    });
  }

  void backprop(Partial partial, const Tensor& dy, const Tensor& a, const Tensor& b,
                Into y) const override {
    with_real_type(dy.dtype(), [&]<class T>(T) {
      const auto kernel =
          with_enumerator(partial, []<class Of>(Of) { return &put_partials<Of::value, T>; });
      summing_into(y, {&dy, &a, &b}, [&](Into whole) { kernel(dy, a, b, whole); });
    });
  }
};

struct DeviceLogic final : LogicKernels {
  void compare(Comparison op, const Tensor& a, const Tensor& b, Tensor& y) const override {
    with_any_type(a.dtype(), [&]<class T>(T) { compare_elements<T>(op, a, b, y); });
  }

  void where(const Tensor& condition, const Tensor& a, const Tensor& b, Tensor& y) const override {
    with_bits_type(a.dtype(), [&]<class T>(T) { choose_elements<T>(condition, a, b, y); });
  }

  void mask(const Tensor& condition, bool wanted, const Tensor& x, Into y) const override {
    summing_into(y, {&condition, &x}, [&](Into whole) {
      with_real_type(x.dtype(), [&]<class T>(T) { mask_elements<T>(condition, wanted, x, whole); });
    });
  }
};

struct DeviceAccumulate final : AccumulateKernels {
  void accumulate(const Tensor& source, double scale, Into destination) const override {
    with_real_type(source.dtype(),
                   [&]<class T>(T) { add_scaled(source, static_cast<T>(scale), destination); });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(ArithmeticKernels, DeviceArithmetic)
AUTODIFF_DEVICE_KERNELS(LogicKernels, DeviceLogic)
AUTODIFF_DEVICE_KERNELS(AccumulateKernels, DeviceAccumulate)

}  // namespace autodiff::gpu
