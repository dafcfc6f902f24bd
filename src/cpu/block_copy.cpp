#include "cpu/block_copy.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/block_copy.cpp"
#include <hwy/foreach_target.h>

#include "cpu/chunks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

using strided::CopyAxis;
using strided::PlaneCopy;

constexpr Index long_row = 2048;  // bytes, from which memcpy has quicker ways than a loop

// T is float, double or a byte. Integers move as the reals of their size, hence memcpy.
template <class T>
HWY_INLINE T read(const T* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <bool Add, class T>
HWY_INLINE void put(T* to, T value) {
  if constexpr (Add) value += *to;
  std::memcpy(to, &value, sizeof(T));
}

/// What `to` is to hold once it has received `value`.
template <bool Add, class Tag, class T>
HWY_INLINE auto received(Tag tag, const T* to, hn::Vec<Tag> value) {
  if constexpr (Add) return hn::Add(hn::LoadU(tag, to), value);
  return value;
}

/// One row, in chunks. With `Repeat`, the source is one element.
template <bool Add, bool Repeat, class Tag, class T>
HWY_INLINE void copy_row(Tag tag, const T* from, T* to, Index width) {
  constexpr Index chunk = hn::MaxLanes(Tag());
  const auto next = [&](Index i) HWY_ATTR {
    return Repeat ? hn::Set(tag, read(from)) : hn::LoadU(tag, from + i);
  };
  const Index last = width - chunk;
  const auto end = next(last);
  const auto tail = received<Add>(tag, to + last, end);
  if constexpr (is_whole_vector<Tag>) {
    for (Index i = 0; i < last; i += chunk) {
      hn::StoreU(received<Add>(tag, to + i, Repeat ? end : next(i)), tag, to + i);
    }
  } else {
    hn::StoreU(received<Add>(tag, to, Repeat ? end : next(0)), tag, to);
  }
  hn::StoreU(tail, tag, to + last);
}

template <class T, bool Add, bool Repeat, class Tag>
void copy_rows(const void* source, void* destination, CopyAxis outer, CopyAxis inner) {
  const auto* from = static_cast<const T*>(source);
  auto* to = static_cast<T*>(destination);
  for (Index row = 0; row < outer.size; ++row) {
    copy_row<Add, Repeat>(Tag(), from + row * outer.from, to + row * outer.to, inner.size);
  }
}

template <class T>
void copy_long_rows(const void* from, void* to, CopyAxis outer, CopyAxis inner) {
  for (Index row = 0; row < outer.size; ++row) {
    std::memcpy(static_cast<T*>(to) + row * outer.to,
                static_cast<const T*>(from) + row * outer.from, inner.size * sizeof(T));
  }
}

/// In aligned stores, several to a turn of the loop.
template <class T>
void fill_long_rows(const void* source, void* destination, CopyAxis outer, CopyAxis inner) {
  const hn::ScalableTag<T> tag;
  constexpr Index lanes = hn::MaxLanes(decltype(tag)());
  for (Index row = 0; row < outer.size; ++row) {
    const auto value = hn::Set(tag, read(static_cast<const T*>(source) + row * outer.from));
    const auto put_four = [&](T* first) HWY_ATTR {
      for (Index k = 0; k < 4; ++k) hn::StoreU(value, tag, first + k * lanes);
    };
    T* to = static_cast<T*>(destination) + row * outer.to;
    hn::StoreU(value, tag, to);
    Index i = lanes - static_cast<Index>(reinterpret_cast<std::uintptr_t>(to) / sizeof(T) % lanes);
    for (; i + 4 * lanes < inner.size; i += 4 * lanes) put_four(to + i);
    put_four(to + inner.size - 4 * lanes);
  }
}

/// Element by element. Inner steps that are known here let the compiler use shuffles.
template <class T, bool Add, Index FromStep = 0, Index ToStep = 0>
void copy_elements(const void* source, void* destination, CopyAxis outer, CopyAxis inner) {
  // The side with gaps reads the most memory, which comes fastest in ascending order.
  if (FromStep == 0 && inner.from + inner.to < 0) {
    source = static_cast<const T*>(source) + (inner.size - 1) * inner.from;
    destination = static_cast<T*>(destination) + (inner.size - 1) * inner.to;
    inner = {inner.size, -inner.from, -inner.to};
  }
  const Index from_step = FromStep != 0 ? FromStep : inner.from;
  const Index to_step = ToStep != 0 ? ToStep : inner.to;
  for (Index row = 0; row < outer.size; ++row) {
    const T* HWY_RESTRICT from = static_cast<const T*>(source) + row * outer.from;
    T* HWY_RESTRICT to = static_cast<T*>(destination) + row * outer.to;
    if constexpr (FromStep != 0) {
      for (Index i = 0; i < inner.size; ++i) put<Add>(to + i * to_step, read(from + i * from_step));
    } else {
      HWY_UNROLL(4)
      for (Index i = 0; i < inner.size; ++i) put<Add>(to + i * to_step, read(from + i * from_step));
    }
  }
}

#if HWY_TARGET != HWY_SCALAR
/// A square of 4 by 4, whose rows are `from_step` apart, becomes one with rows `to_step` apart.
template <bool Add, class T>
HWY_INLINE void transpose_square(const T* from, Index from_step, T* to, Index to_step) {
  const hn::Full128<T> tag;
  const auto get = [&](Index row, Index column)
                       HWY_ATTR { return hn::LoadU(tag, from + row * from_step + column); };
  const auto set = [&](Index row, Index column, auto first, auto second) HWY_ATTR {
    T* low = to + row * to_step + column;
    T* high = low + to_step;
    hn::StoreU(received<Add>(tag, low, hn::InterleaveLower(tag, first, second)), tag, low);
    hn::StoreU(received<Add>(tag, high, hn::InterleaveUpper(tag, first, second)), tag, high);
  };
  if constexpr (sizeof(T) == 4) {
    const std::array rows{get(0, 0), get(1, 0), get(2, 0), get(3, 0)};
    set(0, 0, hn::InterleaveLower(tag, rows[0], rows[2]),
        hn::InterleaveLower(tag, rows[1], rows[3]));
    set(2, 0, hn::InterleaveUpper(tag, rows[0], rows[2]),
        hn::InterleaveUpper(tag, rows[1], rows[3]));
  } else {
    for (const Index row : {0, 2}) {
      for (const Index column : {0, 2}) set(row, column, get(column, row), get(column + 1, row));
    }
  }
}

/// The source is contiguous along the outer axis, and the destination along the inner one.
template <class T, bool Add>
void copy_transposed(const void* source, void* destination, CopyAxis outer, CopyAxis inner) {
  const auto* from = static_cast<const T*>(source);
  auto* to = static_cast<T*>(destination);
  const Index rows = outer.size / 4 * 4;
  const Index columns = inner.size / 4 * 4;
  for (Index row = 0; row < rows; row += 4) {
    for (Index i = 0; i < columns; i += 4) {
      transpose_square<Add>(from + i * inner.from + row, inner.from, to + row * outer.to + i,
                            outer.to);
    }
  }
  if (columns < inner.size) {
    copy_elements<T, Add>(from + columns * inner.from, to + columns,
                          {inner.size - columns, inner.from, 1}, {rows, 1, outer.to});
  }
  copy_elements<T, Add>(from + rows, to + rows * outer.to, {outer.size - rows, 1, outer.to}, inner);
}
#endif

template <class T, bool Add>
PlaneCopy choose_plane([[maybe_unused]] CopyAxis outer, CopyAxis inner) {
  if (inner.to != 1) return copy_elements<T, Add>;
  if (!Add && inner.from == 1 && inner.size * sizeof(T) >= long_row) return copy_long_rows<T>;
  if (!Add && inner.from == 0 && inner.size * sizeof(T) >= long_row / 2) return fill_long_rows<T>;
  if (inner.from == 0 || inner.from == 1) {
    return with_chunk<T>(inner.size, [&]<class Tag>(Tag) -> PlaneCopy {
      return inner.from == 0 ? copy_rows<T, Add, true, Tag> : copy_rows<T, Add, false, Tag>;
    });
  }
  if constexpr (sizeof(T) > 1) {
#if HWY_TARGET != HWY_SCALAR
    if (outer.from == 1 && outer.size >= 4 && inner.size >= 4) return copy_transposed<T, Add>;
#endif
    if (inner.size >= 32 && inner.from == -1) return copy_elements<T, Add, -1, 1>;
    if (inner.size >= 32 && inner.from == 2) return copy_elements<T, Add, 2, 1>;
  }
  return copy_elements<T, Add>;
}

template <class Tag>
bool take_rows(const std::uint8_t* from, Index count, std::span<const Index> rows, Index bytes,
               std::uint8_t* to) {
  const auto each = [&](auto size, const auto& copy) HWY_ATTR {
    for (const Index row : rows) {
      if (HWY_LIKELY(static_cast<std::uint64_t>(row) < static_cast<std::uint64_t>(count))) {
        copy(from + row * size);
      } else if (row < 0) {
        constexpr std::uint8_t zero = 0;
        copy_row<false, true>(Tag(), &zero, to, bytes);
      } else {
        return false;
      }
      to += size;
    }
    return true;
  };
  constexpr std::integral_constant<Index, hn::MaxLanes(Tag())> chunk;
  if (bytes == chunk) return each(chunk, [&](const auto* row) { std::memcpy(to, row, chunk); });
  if (is_whole_vector<Tag> && bytes >= long_row)
    return each(bytes, [&](const auto* row) { std::memcpy(to, row, bytes); });
  return each(bytes,
              [&](const auto* row) HWY_ATTR { copy_row<false, false>(Tag(), row, to, bytes); });
}

struct HostCopyLoops final : strided::CopyLoops {
  [[nodiscard]] PlaneCopy plane(CopyAxis outer, CopyAxis inner, DType dtype,
                                Write write) const override {
    if (size_of(dtype) == 1) return choose_plane<std::uint8_t, false>(outer, inner);
    const auto choose = [&]<class T>(T) {
      return write == Write::add ? choose_plane<T, true>(outer, inner)
                                 : choose_plane<T, false>(outer, inner);
    };
    return size_of(dtype) == 4 ? choose(float{}) : choose(double{});
  }

  [[nodiscard]] bool take(const void* from, Index count, std::span<const Index> rows,
                          Index row_bytes, void* to) const override {
    return with_chunk<std::uint8_t>(row_bytes, [&]<class Tag>(Tag) {
      return take_rows<Tag>(static_cast<const std::uint8_t*>(from), count, rows, row_bytes,
                            static_cast<std::uint8_t*>(to));
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(strided::CopyLoops, HostCopyLoops)

#if HWY_ONCE
namespace autodiff::strided {

void BlockCopy::plan(std::span<const CopyAxis> axes, DType dtype, Write write) {
  int rank = 0;
  for (const CopyAxis& axis : axes) {
    if (axis.size == 1) continue;
    const bool continues = rank > 0 && axes_[rank - 1].from == axis.size * axis.from &&
                           axes_[rank - 1].to == axis.size * axis.to;
    const Index size = continues ? axes_[--rank].size * axis.size : axis.size;
    axes_[rank++] = {size, axis.from, axis.to};
  }
  if (rank == 0) axes_[rank++] = {1, 1, 1};
  if (rank == 1) axes_[rank++] = std::exchange(axes_[0], {1, 0, 0});

  // Moves the best of the first `count` axes to the end of them. Ties go to the innermost.
  const auto move_in = [&](int count, const auto& merit) {
    int best = count - 1;
    for (int axis = count - 2; axis >= 0; --axis) {
      if (merit(axes_[axis]) > merit(axes_[best])) best = axis;
    }
    for (; best + 1 < count; ++best) std::swap(axes_[best], axes_[best + 1]);
  };
  const auto suits_squares = [](CopyAxis axis) { return axis.from == 1 && axis.size >= 4; };
  const bool has_squares = std::any_of(axes_.begin(), axes_.begin() + rank, suits_squares);
  // A contiguous axis goes innermost if vectors can use it, and else one that is not short.
  move_in(rank, [&](CopyAxis axis) {
    const bool in_vectors = axis.from == 0 || axis.from == 1 || (has_squares && axis.size >= 4);
    return axis.to == 1 && in_vectors ? 16 : std::min<Index>(axis.size, 8);
  });
  const CopyAxis inner = axes_[rank - 1];
  const bool transposes = inner.to == 1 && inner.from != 0 && inner.from != 1;
  move_in(rank - 1, [&](CopyAxis axis) {
    if (axis.size == 1) return Index{0};
    return transposes && suits_squares(axis) ? 512 : std::min<Index>(axis.size * inner.size, 256);
  });
  loops_ = rank - 2;
  element_bytes_ = static_cast<Index>(size_of(dtype));
  plane_ = CopyLoops::host().plane(axes_[loops_], inner, dtype, write);
}

void BlockCopy::run(int axis, const void* from, void* to) const {
  if (axis == loops_) return plane_(from, to, axes_[axis], axes_[axis + 1]);
  const auto [size, from_step, to_step] = axes_[axis];
  for (Index i = 0; i < size; ++i) {
    run(axis + 1, static_cast<const char*>(from) + i * from_step * element_bytes_,
        static_cast<char*>(to) + i * to_step * element_bytes_);
  }
}

}  // namespace autodiff::strided
#endif
