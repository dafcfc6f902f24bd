#include "cpu/simd-inl.hpp"

#if defined(AUTODIFF_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_TRANSPOSE_INL
#undef AUTODIFF_TRANSPOSE_INL
#else
#define AUTODIFF_TRANSPOSE_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// Elements [at, at + 4) of four rows become the columns of four rows that lie `stride` apart.
template <class T>
HWY_INLINE void transpose_square(const std::array<const T*, 4>& from, Index at, T* to,
                                 Index stride) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::is_same_v<T, float>) {
    const hn::Full128<T> tag;
    const auto load = [&](int row) HWY_ATTR { return hn::LoadU(tag, from[row] + at); };
    const auto first_low = hn::InterleaveLower(tag, load(0), load(2));
    const auto first_high = hn::InterleaveUpper(tag, load(0), load(2));
    const auto second_low = hn::InterleaveLower(tag, load(1), load(3));
    const auto second_high = hn::InterleaveUpper(tag, load(1), load(3));
    hn::StoreU(hn::InterleaveLower(tag, first_low, second_low), tag, to);
    hn::StoreU(hn::InterleaveUpper(tag, first_low, second_low), tag, to + stride);
    hn::StoreU(hn::InterleaveLower(tag, first_high, second_high), tag, to + 2 * stride);
    hn::StoreU(hn::InterleaveUpper(tag, first_high, second_high), tag, to + 3 * stride);
    return;
  }
#endif
  for (Index k = 0; k < 4; ++k) {
    for (Index row = 0; row < 4; ++row) to[k * stride + row] = from[row][at + k];
  }
}

/// to[k * stride + r] = row_of(r)[k], for r < rows and k < length.
template <class T, class RowOf>
HWY_INLINE void transpose(const RowOf& row_of, Index rows, Index length, T* to, Index stride) {
  const auto one_by_one = [&](Index first_row, Index last_row, Index k) {
    for (Index row = first_row; row < last_row; ++row) {
      const T* from = row_of(row);
      for (Index i = k; i < length; ++i) to[i * stride + row] = from[i];
    }
  };
  Index row = 0;
  for (; row + 4 <= rows; row += 4) {
    const std::array<const T*, 4> from{row_of(row), row_of(row + 1), row_of(row + 2),
                                       row_of(row + 3)};
    Index k = 0;
    for (; k + 4 <= length; k += 4) transpose_square(from, k, to + k * stride + row, stride);
    if (k < length) one_by_one(row, row + 4, k);
  }
  one_by_one(row, rows, 0);
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
