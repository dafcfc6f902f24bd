// The mathematical functions of one element or two.

#include "kernels/math.hpp"

#include "cuda/calculator.cuh"
#include "cuda/families.hpp"
#include "cuda/strided_index.cuh"

namespace autodiff::gpu {

#include "kernels/formulas/math-inl.hpp"

namespace {

template <class T, class Formula>
void put_function(Formula formula, const Tensor& x, Tensor& y) {
  const T* from = input<T>(x);
  T* to = output<T>(y);
  for_each(x.device(), x.size(), [=] __device__(Index i) { to[i] = formula.value(from[i]); });
}

struct OfIntegers {
  IntegerFunction function;

  template <class T>
  __device__ T value(T a, T b) const {
    return of_integers(function, a, b);
  }
};

template <class T, class Formula>
void put_pairs(Formula formula, const Tensor& a, const Tensor& b, Tensor& y) {
  const Spread<T> left(a, y.shape());
  const Spread<T> right(b, y.shape());
  T* to = output<T>(y);
  for_each(y.device(), y.size(),
           [=] __device__(Index i) { to[i] = formula.value(left[i], right[i]); });
}

struct DeviceMath final : MathKernels {
  void evaluate(const FormulaCall& call, const Tensor& x, Tensor& y) const override {
    call.visit(MathFunctions(), [&](auto formula) {
      with_real_type(x.dtype(), [&]<class T>(T) { put_function<T>(formula, x, y); });
    });
  }

  void evaluate_pairs(const FormulaCall& call, const Tensor& a, const Tensor& b,
                      Tensor& y) const override {
    call.visit(PairFunctions(), [&](auto formula) {
      with_real_type(y.dtype(), [&]<class T>(T) { put_pairs<T>(formula, a, b, y); });
    });
  }

  void evaluate_integers(IntegerFunction function, const Tensor& a, const Tensor& b,
                         Tensor& y) const override {
    with_any_type(y.dtype(), [&]<class T>(T) {
      if constexpr (is_integer(dtype_of<T>)) put_pairs<T>(OfIntegers{function}, a, b, y);
    });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(MathKernels, DeviceMath)

}  // namespace autodiff::gpu
