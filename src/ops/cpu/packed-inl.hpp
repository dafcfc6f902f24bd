// Products with a right-hand factor that is packed once and used many times: weights. BLAS packs on
// every call, which costs as much as the product itself when there are only a few rows.

#include "autodiff/core/runtime.hpp"
#include "core/function_ref.hpp"
#include "ops/cpu/simd-inl.hpp"

#if defined(AUTODIFF_PACKED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_PACKED_INL
#undef AUTODIFF_PACKED_INL
#else
#define AUTODIFF_PACKED_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// A matrix (depth, columns), cut into panels three vectors wide, each stored depth by depth.
template <class T>
struct Packed {
  static constexpr Index panel_vectors = 3;
  static constexpr Index panel_width = panel_vectors * Vec<T>::lanes;

  /// Rows per register tile: with the panel's three vectors, this fills the register file.
  static constexpr Index tile_rows = vector_registers == 32 ? 8 : 4;

  /// Rows of the left factor that stay in cache while every panel passes over them.
  static constexpr Index block_rows = 48;

  /// A height of at most about `most` that gives every thread as many blocks. A row's product does
  /// not depend on its block.
  static Index even_block(Index rows, Index most = block_rows) {
    if (rows <= most) return most;
    const Index blocks = round_up(ceil_div(rows, most), threads());
    return round_up(std::max(most / 3, ceil_div(rows, blocks)), tile_rows);
  }

  /// The matrix W, or W^T, packed on first use and again after each write to it.
  static Packed of(const Tensor& weight);
  static Packed transpose_of(const Tensor& weight);

  /// Likewise the matrix whose column c is row `source_row(c)` of `source`; `key` is for `derived`.
  static Packed from_columns(const Tensor& source, const void* key, Index depth, Index columns,
                             FunctionRef<Index(Index)> source_row);

  /// c = a * this + bias, on this thread, for `rows` rows of a. The bias may be null.
  void multiply(const T* a, Index a_stride, Index rows, const T* bias, Sink<T> c,
                Index c_stride) const;

  /// The same for all rows of contiguous matrices, threaded.
  void multiply_all(const T* a, Index rows, const T* bias, Sink<T> c) const;

  /// sums (height, width) = the sum over k < count of row k of `left` (count, height), as a column,
  /// times the row `right(k)`: a weight's gradient. Threaded.
  static void sum_outer_products(const T* left, Index height, Index count, Index width,
                                 FunctionRef<const T*(Index)> right, Sink<T> sums);

  Tensor panels;
  Index depth = 0;
  Index columns = 0;
};

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
