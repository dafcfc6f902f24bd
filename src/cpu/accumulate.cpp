#include "kernels/accumulate.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/accumulate.cpp"
#include <hwy/foreach_target.h>

#include "cpu/elementwise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

struct HostAccumulate final : AccumulateKernels {
  void accumulate(const Tensor& source, double scale, Into destination) const override {
    const Shape& shape = destination.tensor->shape();
    if (scale == 1 && source.size() > 1 && source.size() < shape.size()) {
      return strided::copy(shape, source, strides_of(source.shape(), shape.rank()), destination,
                           strides_of(shape));
    }
    with_real_type(source.dtype(), [&]<class T>(T) {
      const auto kernel = [scale](Index count, Sink<T> to, const T* from) HWY_ATTR {
        const Vec<T> factor = scale;
        for_lanes<T>(count, [&](auto at) { at.store(to, at.load(from) * factor); });
      };
      map_elements<T, T>(kernel, destination, source);
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(AccumulateKernels, HostAccumulate)
