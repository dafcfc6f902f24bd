// Vectors for short rows. A row is covered by the longest vector that fits in it, and its last
// chunk overlaps the one before: no mask is needed, and no scalar loop.

#include "cpu/simd-inl.hpp"

#if defined(AUTODIFF_CHUNKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_CHUNKS_INL
#undef AUTODIFF_CHUNKS_INL
#else
#define AUTODIFF_CHUNKS_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// If not, the row that it was chosen for is less than two chunks long.
template <class Tag>
inline constexpr bool is_whole_vector =
    hn::MaxLanes(Tag()) == hn::MaxLanes(hn::ScalableTag<hn::TFromD<Tag>>());

/// Calls `body(tag)` with the longest vector of T that has at most `width` lanes, or with one lane.
template <class T, std::size_t Count = hn::MaxLanes(hn::ScalableTag<T>()), class Body>
HWY_INLINE auto with_chunk(Index width, const Body& body) {
  if constexpr (Count > 1) {
    if (width < Index{Count}) return with_chunk<T, Count / 2>(width, body);
  }
  return body(hn::CappedTag<T, Count>());
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
