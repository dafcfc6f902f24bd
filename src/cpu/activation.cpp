#include "kernels/activation.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/activation.cpp"
#include <hwy/foreach_target.h>

#include "cpu/special-inl.hpp"
#include "cpu/streaming-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

#include "kernels/formulas/activations-inl.hpp"

// The loops take everything by value, so that stores cannot alias it, and are not inlined, so that
// each is compiled once.
template <class T, class Formula>
HWY_NOINLINE void put_values(Formula formula, const T* x, Index size, Outlet<T> y) {
  y.write([&](auto store) {
    for_lanes<T>(size, [&](auto at) { store(at, formula.value(at.load_filled(x))); });
  });
  y.flush();
}

template <class T, class Formula>
HWY_NOINLINE void put_gradients(Formula formula, const T* dy, const T* saved, Index size,
                                Outlet<T> dx) {
  dx.write([&](auto store) {
    for_lanes<T>(size,
                 [&](auto at) { store(at, at.load(dy) * formula.slope(at.load_filled(saved))); });
  });
  dx.flush();
}

struct HostActivation final : ActivationKernels {
  void activate(const FormulaCall& call, const Tensor& x, Into y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      const Outlet<T> outlet(y, element_grain);
      parallel_for(x.size(), element_grain, [&](Index begin, Index end) {
        call.visit(Activations(), [&](auto formula) {
          put_values(formula, input<T>(x) + begin, end - begin, outlet + begin);
        });
      });
    });
  }

  void backprop(const FormulaCall& call, const Tensor& dy, const Tensor& saved,
                Into dx) const override {
    with_real_type(dy.dtype(), [&]<class T>(T) {
      const Outlet<T> outlet(dx, element_grain);
      parallel_for(dy.size(), element_grain, [&](Index begin, Index end) {
        call.visit(Activations(), [&](auto formula) {
          put_gradients(formula, input<T>(dy) + begin, input<T>(saved) + begin, end - begin,
                        outlet + begin);
        });
      });
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(ActivationKernels, HostActivation)
