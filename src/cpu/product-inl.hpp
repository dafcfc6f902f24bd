// The host's general matrix product.

#include "cpu/product.hpp"
#include "cpu/simd-inl.hpp"

#if defined(AUTODIFF_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_PRODUCT_INL
#undef AUTODIFF_PRODUCT_INL
#else
#define AUTODIFF_PRODUCT_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// Threaded. The rows of c must be contiguous. An element is summed along the depth, in an order
/// that only the depth and a's orientation decide. So it does not depend on the threads, on the
/// other rows and columns, or on whether b comes packed.
template <class T>
void multiply(const Matmul<T>& product);

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
