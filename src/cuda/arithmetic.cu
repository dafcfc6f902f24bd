// Element-wise work on two or three operands: arithmetic, comparisons and accumulation.

#include "kernels/arithmetic.hpp"

#include "cuda/families.hpp"
#include "cuda/scalar.cuh"
#include "cuda/strided_index.cuh"
#include "kernels/accumulate.hpp"
#include "kernels/logic.hpp"

namespace autodiff::gpu {
namespace {

/// Integers wrap around, as their unsigned forms do.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                             std::type_identity<T>>::type;

template <class T>
__device__ T combined(Arithmetic op, T a, T b) {
  using W = Wrapping<T>;
  switch (op) {
    case Arithmetic::add: return static_cast<T>(W(a) + W(b));
    case Arithmetic::sub: return static_cast<T>(W(a) - W(b));
    case Arithmetic::mul: return static_cast<T>(W(a) * W(b));
    case Arithmetic::maximum: return beats(b, a) ? b : a;
    case Arithmetic::minimum: return b >= a || is_nan(a) ? a : b;
    default: return std::is_floating_point_v<T> ? a / b : T(0);
  }
}

template <class T>
void combine_elements(Arithmetic op, const Tensor& a, const Tensor& b, Into y) {
  const Spread<T> left(a, y.tensor->shape());
  const Spread<T> right(b, y.tensor->shape());
  const Sink<T> sink(is_real(a.dtype()) ? y : overwrite(*y.tensor));
  for_each(a.device(), y.tensor->size(),
           [=] __device__(Index i) { sink.put(i, combined(op, left[i], right[i])); });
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
void add_scaled(const Tensor& source, T scale, Into destination) {
  const T* from = input<T>(source);
  const Sink<T> to(destination);
  for_each(source.device(), source.size(), [=] __device__(Index i) { to.put(i, scale * from[i]); });
}

struct DeviceArithmetic final : ArithmeticKernels {
  void combine(Arithmetic op, const Tensor& a, const Tensor& b, Into y) const override {
    with_any_type(a.dtype(), [&]<class T>(T) {
      if constexpr (!std::is_same_v<T, bool>) combine_elements<T>(op, a, b, y);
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
