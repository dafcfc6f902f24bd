#include "ops/vector_log1p.hpp"

// A Vec cannot hold a vector of unknown size.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/vector_log1p.cpp"
#include <hwy/foreach_target.h>

#include "cpu/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

static void put_log1p(const Tensor& x, Tensor& y) {
  with_real_type(x.dtype(), [&]<class T>(T) {
    for (Index i = 0; i < x.size(); ++i) {
      log1p(Vec<T>(input<T>(x)[i])).store(output<T>(y) + i, 1);
    }
  });
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace autodiff {

HWY_EXPORT(put_log1p);

Tensor vector_log1p(const Tensor& x) {
  Tensor y = empty_like(x);
  HWY_DYNAMIC_DISPATCH(put_log1p)(x, y);
  return y;
}

}  // namespace autodiff
#endif
