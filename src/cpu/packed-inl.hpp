// A product's right factor, rearranged for the register kernel. Packing costs as much as
// multiplying some ten rows, so weights are packed once and used many times.

#include "autodiff/core/runtime.hpp"
#include "core/function_ref.hpp"
#include "cpu/tiles-inl.hpp"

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
  static constexpr Index panel_width = tile_vectors * Vec<T>::lanes;

  /// Rows of the left factor that stay in cache while every panel passes over them.
  static constexpr Index block_rows = 48;

  /// The most terms in one chain of additions, which is about as many as in BLAS.
  static constexpr Index block_depth = 512;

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

  /// In 8 bits, as `int8_panels` packs them. Only `multiply` and `multiply_all` can use those.
  static Packed in_int8(const Tensor& weight, Index pieces = 1);

  /// `in_int8` if that is allowed and has panels, or else `transpose_of`.
  static Packed transpose_of(const Tensor& weight, bool may_round);

  /// `view` is `source` or its transpose. These panels are not kept.
  static Packed now(Strided<const T> view, Index depth, Index columns);

  /// Kept like a weight's, but packed only when the same elements come a second time. Until then,
  /// and for a matrix that is not worth the memory, `panels` is undefined.
  static Packed if_reused(const Tensor& source, bool transposed);

  /// Writes the panels of `count` matrices that lie `next` apart, one matrix after the other. A
  /// panel's rows lie `width` apart: `panel_width`, or fewer vectors if there is only one panel.
  /// The lanes past the last column get zeros.
  static void pack(Strided<const T> from, Index depth, Index columns, T* to, Index width,
                   Index count = 1, Index next = 0);

  /// `fill(first, used, panel)` writes the `used` columns from `first` on into a panel.
  using Fill = FunctionRef<void(Index, Index, T*)>;

  /// Likewise any rearrangement of `source`; `key` is for `cached`.
  static Packed from_panels(const Tensor& source, const void* key, Index depth, Index columns,
                            Fill fill);

  /// Has `fill` write the panel of this number, and pads it with zeros.
  static void fill_panel(Fill fill, Index number, Index depth, Index columns, T* panel);

  /// For a `Fill`: the panel's column i is the contiguous `column(i)`.
  static void put_columns(FunctionRef<const T*(Index)> column, Index used, Index depth, T* panel);

  /// c = a * this + bias, on this thread, for `rows` rows of a. The bias may be null.
  void multiply(const T* a, Index a_stride, Index rows, const T* bias, Sink<T> c,
                Index c_stride) const;

  /// The same for all rows of contiguous matrices, threaded.
  void multiply_all(const T* a, Index rows, const T* bias, Sink<T> c) const;

  Tensor panels;
  Index depth = 0;
  Index columns = 0;
};

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
