#include "ops/kernels/activation.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/activation.cpp"
#include <hwy/foreach_target.h>

#include "ops/cpu/special-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

#include "ops/formulas/activations-inl.hpp"

// The loops take everything by value, so that stores cannot alias it, and are not inlined, so that
// each is compiled once.
template <class T, class Formula>
HWY_NOINLINE void put_values(Formula formula, const T* x, Index size, Sink<T> y) {
  for_lanes<T>(size, [&](auto at) { at.store(y, formula.value(at.load(x))); });
}

template <class T, class Formula>
HWY_NOINLINE void put_gradients(Formula formula, const T* dy, const T* saved, Index size,
                                Sink<T> dx) {
  for_lanes<T>(size, [&](auto at) { at.store(dx, at.load(dy) * formula.slope(at.load(saved))); });
}

struct HostActivation final : ActivationKernels {
  void activate(const FormulaCall& call, const Tensor& x, Into y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      const Sink<T> sink(y);
      parallel_for(x.size(), element_grain, [&](Index begin, Index end) {
        call.visit(Activations(), [&](auto formula) {
          put_values(formula, input<T>(x) + begin, end - begin, sink + begin);
        });
      });
    });
  }

  void backprop(const FormulaCall& call, const Tensor& dy, const Tensor& saved,
                Into dx) const override {
    with_real_type(dy.dtype(), [&]<class T>(T) {
      const Sink<T> sink(dx);
      parallel_for(dy.size(), element_grain, [&](Index begin, Index end) {
        call.visit(Activations(), [&](auto formula) {
          put_gradients(formula, input<T>(dy) + begin, input<T>(saved) + begin, end - begin,
                        sink + begin);
        });
      });
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(ActivationKernels, HostActivation)
