// The 8-bit product. A row of the result depends on that row of the left factor alone.

#include "cpu/simd-inl.hpp"

#if defined(AUTODIFF_INT8_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_INT8_INL
#undef AUTODIFF_INT8_INL
#else
#define AUTODIFF_INT8_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// A quantized weight's transpose, packed for `multiply_int8` until the next write; undefined if
/// floats would be as quick. Column piece * outputs + o is the weight's row o * pieces + piece.
Tensor int8_panels(const Tensor& weight, Index pieces = 1);

/// c = a * weights + bias. The bias may be null.
struct Int8Product {
  const float* a;
  Index a_stride;
  Index rows;
  Index depth;
  Index columns;
  const std::int32_t* panels;
  const float* bias;
  Sink<float> c;
  Index c_stride;
};

/// On this thread.
void multiply_int8(const Int8Product& product);

/// Threaded.
void multiply_all_int8(const Int8Product& product);

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
