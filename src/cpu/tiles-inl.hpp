// The register kernel under the host's own matrix products.

#include "cpu/product.hpp"
#include "cpu/simd-inl.hpp"

#if defined(AUTODIFF_TILES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_TILES_INL
#undef AUTODIFF_TILES_INL
#else
#define AUTODIFF_TILES_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// The largest tile of sums, which with its operands fills the register file.
inline constexpr Index tile_rows = vector_registers == 32 ? 8 : 4;
inline constexpr Index tile_vectors = 3;

/// c = a * panel + bias, from some row on. The bias may be null.
template <class T>
struct Tile {
  const T* a;
  Index a_stride;
  Index a_step;  // from one depth to the next
  const T* panel;
  Index panel_step;  // likewise
  Index depth;
  Index columns;  // up to `tile_vectors` vectors, which are read whole from the panel
  const T* bias;
  Sink<T> c;
  Index c_stride;
  Repeat repeat = {};             // the bias moves with c
  const T* next_panel = nullptr;  // to fetch meanwhile, if it may be out of cache
};

/// One panel, for any number of rows.
template <class T>
void multiply_panel(const Tile<T>& tile, Index rows);

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
