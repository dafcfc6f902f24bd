// gelu(x) = x Phi(x) and its slope Phi(x) + x phi(x) share nearly all their work: the normal
// distribution's density and tail. So training takes both at once, and keeps the slope in place of
// x.

#include "kernels/gelu_slopes.hpp"

#include "kernels/formulas/formula.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gelu_slopes.cpp"
#include <hwy/foreach_target.h>

#include "cpu/special-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

#include "kernels/formulas/activations-inl.hpp"

template <class T>
HWY_NOINLINE void put_values_and_slopes(const T* x, Index size, T* y, T* slopes) {
  for_lanes<T>(size, [&](auto at) {
    const Vec<T> input = at.load(x);
    at.store(y, Gelu().value(input));
    at.store(slopes, Gelu().slope(input));
  });
}

struct HostGeluSlopes final : GeluSlopeKernels {
  void gelu(const Tensor& x, Tensor& y, Tensor& slopes) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      T* values = output<T>(y);
      T* kept = output<T>(slopes);
      parallel_for(x.size(), element_grain, [&](Index begin, Index end) {
        put_values_and_slopes(input<T>(x) + begin, end - begin, values + begin, kept + begin);
      });
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(GeluSlopeKernels, HostGeluSlopes)
