#include "kernels/dropout.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/dropout.cpp"
#include <hwy/foreach_target.h>

#include "cpu/dropout-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

template <class T>
void mask_piece(const T* x, DropoutMask mask, Index begin, Index end, Sink<T> y) {
  static_assert((Index{1} << 32) % element_grain == 0, "a piece must have one key");
  const std::uint64_t key = mask.key_at(begin);
  for_lanes<T>(end - begin, [&](auto at) {
    at.store(y + begin, at.load(x + begin) * mask_factors<T>(mask, key, begin + at.index));
  });
}

struct HostDropout final : DropoutKernels {
  void apply_mask(const Tensor& x, const DropoutMask& mask, Into y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      const Sink<T> sink(y);
      parallel_for(x.size(), element_grain, [&](Index begin, Index end) {
        mask_piece(input<T>(x), mask, begin, end, sink);
      });
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(DropoutKernels, HostDropout)
