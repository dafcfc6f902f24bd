#include "kernels/accumulate.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/accumulate.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

struct HostAccumulate final : AccumulateKernels {
  void accumulate(const Tensor& source, double scale, Into destination) const override {
    with_real_type(source.dtype(), [&]<class T>(T) {
      const T* from = input<T>(source);
      const Sink<T> to(destination);
      parallel_for(source.size(), element_grain, [=](Index begin, Index end) {
        for_lanes<T>(end - begin,
                     [&](auto at) { at.store(to + begin, at.load(from + begin) * scale); });
      });
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(AccumulateKernels, HostAccumulate)
