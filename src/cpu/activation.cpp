#include "kernels/activation.hpp"

#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/activation.cpp"
#include <hwy/foreach_target.h>

#include "cpu/elementwise-inl.hpp"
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

template <class T>
void activation_step(const StepSettings& settings, Index count, void* y, const void* a,
                     const void* b, const void* /*c*/) {
  const Outlet<T> outlet(Sink<T>(static_cast<T*>(y), Write::overwrite), 0);
  const auto* first = static_cast<const T*>(a);
  settings.function->formula.visit(Activations(), [&](auto formula) {
    if (settings.function->action == Action::activation) {
      return put_values(formula, first, count, outlet);
    }
    put_gradients(formula, first, static_cast<const T*>(b), count, outlet);
  });
}

struct HostActivation final : ActivationKernels, StepLoops {
  [[nodiscard]] StepLoop loop(const ElementFunction& function) const override {
    return by_real_type<StepLoop>(function.to, activation_step<float>, activation_step<double>);
  }

  void activate(const FormulaCall& call, const Tensor& x, Into y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      const auto kernel = [&](Index count, Sink<T> to, const T* from) {
        const Outlet<T> outlet(to, x.size());
        call.visit(Activations(), [&](auto formula) { put_values(formula, from, count, outlet); });
      };
      map_elements<T, T>(kernel, y, x);
    });
  }

  void backprop(const FormulaCall& call, const Tensor& dy, const Tensor& saved,
                Into dx) const override {
    with_real_type(dy.dtype(), [&]<class T>(T) {
      const auto kernel = [&](Index count, Sink<T> to, const T* arriving, const T* at) {
        const Outlet<T> outlet(to, to.data == arriving ? 0 : saved.size());
        call.visit(Activations(),
                   [&](auto formula) { put_gradients(formula, arriving, at, count, outlet); });
      };
      map_elements<T, T, T>(kernel, dx, dy, saved);
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(ActivationKernels, HostActivation)
