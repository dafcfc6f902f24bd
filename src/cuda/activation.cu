// Element-wise work on one operand: the activations, and dropout.

#include "kernels/activation.hpp"

#include "cuda/calculator.cuh"
#include "cuda/families.hpp"
#include "cuda/strided_index.cuh"
#include "kernels/dropout.hpp"

namespace autodiff::gpu {

#include "kernels/formulas/activations-inl.hpp"

namespace {

template <class T, class Formula>
void put_values(Formula formula, const Tensor& x, Into y) {
  const T* from = input<T>(x);
  const Sink<T> to(y);
  for_each(x.device(), x.size(), [=] __device__(Index i) { to.put(i, formula.value(from[i])); });
}

template <class T, class Formula>
void put_gradients(Formula formula, const Tensor& dy, const Tensor& saved, Into dx) {
  const Spread<T> arriving(dy, saved.shape());
  const T* at = input<T>(saved);
  const Sink<T> to(dx);
  for_each(dy.device(), saved.size(),
           [=] __device__(Index i) { to.put(i, arriving[i] * formula.slope(at[i])); });
}

template <class T>
void put_masked(const Tensor& x, DropoutMask mask, Into y) {
  const T* from = input<T>(x);
  const Sink<T> to(y);
  for_each(x.device(), x.size(),
           [=] __device__(Index i) { to.put(i, from[i] * static_cast<T>(mask[i])); });
}

struct DeviceActivation final : ActivationKernels {
  void activate(const FormulaCall& call, const Tensor& x, Into y) const override {
    call.visit(Activations(), [&](auto formula) {
      with_real_type(x.dtype(), [&]<class T>(T) { put_values<T>(formula, x, y); });
    });
  }

  void backprop(const FormulaCall& call, const Tensor& dy, const Tensor& saved,
                Into dx) const override {
    call.visit(Activations(), [&](auto formula) {
      with_real_type(dy.dtype(), [&]<class T>(T) { put_gradients<T>(formula, dy, saved, dx); });
    });
  }
};

struct DeviceDropout final : DropoutKernels {
  void apply_mask(const Tensor& x, const DropoutMask& mask, Into y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) { put_masked<T>(x, mask, y); });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(ActivationKernels, DeviceActivation)
AUTODIFF_DEVICE_KERNELS(DropoutKernels, DeviceDropout)

}  // namespace autodiff::gpu
