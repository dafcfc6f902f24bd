// An ordinary store first reads its cache line from memory, which for a kernel such as relu is a
// third of all traffic. A streaming store does not, but leaves nothing in cache for the next
// kernel. So it is for outputs that would not stay there anyway.

#include <hwy/cache_control.h>

#include "cpu/simd-inl.hpp"

#if defined(AUTODIFF_STREAMING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_STREAMING_INL
#undef AUTODIFF_STREAMING_INL
#else
#define AUTODIFF_STREAMING_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// A sink for a kernel that writes each element once, in order.
template <class T>
class Outlet {
 public:
  /// For one run of stores, in an output of `size` elements in all.
  Outlet(Sink<T> sink, Index size)
      : sink_(sink),
        streams_(can_stream && !sink.add && size * sizeof(T) >= least_bytes &&
                 reinterpret_cast<std::uintptr_t>(sink.data) % sizeof(Vec<T>) == 0) {}

  /// Each run of stores must start at a multiple of `run` elements.
  Outlet(Into into, Index run)
      : Outlet(Sink<T>(into), run % Vec<T>::lanes == 0 ? into.tensor->size() : 0) {}

  [[nodiscard]] bool streams() const { return streams_; }

  Outlet operator+(Index offset) const {
    Outlet moved = *this;
    moved.sink_.data += offset;
    return moved;
  }

  /// Calls `loop(store)`, where `store(at, value)` writes a vector.
  template <class Loop>
  HWY_INLINE void write(const Loop& loop) const {
    const Sink<T> sink = sink_;
    if (!can_stream || !streams_)
      return loop([sink](auto at, Vec<T> value) { at.store(sink, value); });
    loop([data = sink.data]<bool Full>(Lanes<T, Full> at, Vec<T> value) {
      Full ? hn::Stream(value.raw, typename Vec<T>::Tag(), data + at.index) : at.store(data, value);
    });
  }

  /// Must end each task, for other threads to see what it stored.
  void flush() const {
    if (streams_) hwy::FlushStream();
  }

 private:
  static constexpr bool can_stream = HWY_TARGET <= HWY_AVX2;  // elsewhere it is not worth its code
  static constexpr std::size_t least_bytes = std::size_t{32} << 20;

  Sink<T> sink_;
  bool streams_;
};

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
