#include "cpu/folds.hpp"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/folds.cpp"
#include <hwy/foreach_target.h>

#include "cpu/chunks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

using strided::Fold;

template <Fold Kind, class Tag>
HWY_INLINE auto neutral(Tag tag) {
  constexpr auto infinity = std::numeric_limits<hn::TFromD<Tag>>::infinity();
  if constexpr (Kind == Fold::sum) {
    return hn::Zero(tag);
  } else {
    return hn::Set(tag, Kind == Fold::max ? -infinity : infinity);
  }
}

template <Fold Kind, class V>
HWY_INLINE V join(V total, V value) {
  if constexpr (Kind == Fold::sum) {
    return hn::Add(total, value);
  } else {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
    // These instructions give their second operand if either is NaN.
    const V best = Kind == Fold::max ? hn::Max(value, total) : hn::Min(value, total);
#else
    const V best = hn::IfThenElse(Kind == Fold::max ? hn::Gt(value, total) : hn::Lt(value, total),
                                  value, total);
#endif
    return hn::IfThenElse(hn::IsNaN(value), value, best);
  }
}

/// Loads values as the type of their totals.
template <class Tag, class T>
HWY_INLINE auto load_wide(Tag tag, const T* x) {
  if constexpr (std::is_same_v<T, hn::TFromD<Tag>>) {
    return hn::LoadU(tag, x);
  } else {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<T, Tag>(), x));
  }
}

/// Folds `Count` neighbouring vectors of each row into totals that stay in registers.
template <Fold Kind, class Tag, class T, std::size_t Count>
HWY_INLINE void fold_strip(Tag tag, const T* x, Index rows, Index stride,
                           std::array<hn::Vec<Tag>, Count>& totals) {
  for (Index row = 0; row < rows; ++row, x += stride) {
    for (std::size_t k = 0; k < Count; ++k) {
      const auto value = load_wide(tag, x + k * hn::MaxLanes(Tag()));
      // The same sum; but conversions keep the adders busy, and the multipliers are idle.
      if constexpr (HWY_NATIVE_FMA && Count == 8 && !std::is_same_v<T, hn::TFromD<Tag>>) {
        totals[k] = hn::MulAdd(value, hn::Set(tag, 1), totals[k]);
      } else {
        totals[k] = join<Kind>(totals[k], value);
      }
    }
  }
}

/// Folds the lanes of one vector into *total.
template <Fold Kind, class Tag>
HWY_INLINE void put_lanes(Tag tag, hn::Vec<Tag> v, hn::TFromD<Tag>* total, bool onto) {
  if constexpr (hn::MaxLanes(Tag()) == 1) {
    hn::StoreU(onto ? join<Kind>(hn::LoadU(tag, total), v) : v, tag, total);
  } else {
#if HWY_TARGET != HWY_SCALAR
    const hn::Half<Tag> half;
    put_lanes<Kind>(half, join<Kind>(hn::LowerHalf(half, v), hn::UpperHalf(half, v)), total, onto);
#endif
  }
}

template <Fold Kind, class Tag, class T, class Total>
HWY_NOINLINE void fold_rows(const T* x, Index rows, Index width, Total* totals, bool onto) {
  const Tag tag;
  constexpr Index chunk = hn::MaxLanes(Tag());
  const auto none = neutral<Kind>(tag);
  const Index whole = width / chunk * chunk;
  const auto seen = hn::FirstN(tag, chunk - (width - whole));  // by the chunk before the last
  for (Index row = 0; row < rows; ++row, x += width) {
    auto total = hn::IfThenElse(seen, none, load_wide(tag, x + width - chunk));
    if constexpr (is_whole_vector<Tag>) {
      Index i = 0;
      if (whole >= 8 * chunk) {
        std::array chains{total, none, none, none, none, none, none, none};
        fold_strip<Kind>(tag, x, whole / (8 * chunk), 8 * chunk, chains);
        i = whole / (8 * chunk) * (8 * chunk);
        for (Index k = 0; k < 4; ++k) chains[k] = join<Kind>(chains[k], chains[k + 4]);
        total = join<Kind>(join<Kind>(chains[0], chains[1]), join<Kind>(chains[2], chains[3]));
      }
      for (; i < whole; i += chunk) total = join<Kind>(total, load_wide(tag, x + i));
    } else {
      total = join<Kind>(load_wide(tag, x), total);
    }
    put_lanes<Kind>(tag, total, totals + row, onto);
  }
}

/// The rows are `stride` apart.
template <Fold Kind, class Tag, class T, class Total>
HWY_NOINLINE void fold_columns(const T* x, Around sizes, Index stride, Total* totals, bool onto) {
  const Tag tag;
  constexpr Index chunk = hn::MaxLanes(Tag());
  const Index rows = sizes.size;
  const Index width = sizes.inner;
  const auto strip = [&](Index first, auto count) HWY_ATTR {
    std::array<hn::Vec<Tag>, count> results{};  // array's own constructor lacks NEON's target
    for (Index k = 0; k < count; ++k) {
      results[k] = onto ? hn::LoadU(tag, totals + first + k * chunk) : neutral<Kind>(tag);
    }
    fold_strip<Kind>(tag, x + first, rows, stride, results);
    return results;
  };
  const auto strips = [&](Index first, auto count) HWY_ATTR {
    for (; first + count * chunk <= width; first += count * chunk) {
      const auto results = strip(first, count);
      for (Index k = 0; k < count; ++k) hn::StoreU(results[k], tag, totals + first + k * chunk);
    }
    return first;
  };
  constexpr std::integral_constant<Index, 1> one;
  for (Index outer = 0; outer < sizes.outer; ++outer, x += rows * stride, totals += width) {
    const bool overlaps = width % chunk != 0;
    const auto tail = overlaps ? strip(width - chunk, one)[0] : neutral<Kind>(tag);
    Index done = 0;
    if constexpr (is_whole_vector<Tag>) {
      done =
          strips(strips(0, std::integral_constant<Index, 8>()), std::integral_constant<Index, 4>());
    }
    strips(done, one);
    if (overlaps) hn::StoreU(tail, tag, totals + width - chunk);
  }
}

template <Fold Kind, class T, class Total>
void fold_spaced_rows(const void* values, Index rows, Index stride, Index width, void* totals,
                      bool onto) {
  with_chunk<Total>(width, [&]<class Tag>(Tag) {
    fold_columns<Kind, Tag>(static_cast<const T*>(values), {1, rows, width}, stride,
                            static_cast<Total*>(totals), onto);
  });
}

template <Fold Kind, class T, class Total>
HWY_NOINLINE void fold_plainly(const T* x, Around sizes, Total* totals, bool onto) {
  with_chunk<Total>(sizes.inner == 1 ? sizes.size : sizes.inner, [&]<class Tag>(Tag) {
    sizes.inner == 1 ? fold_rows<Kind, Tag>(x, sizes.outer, sizes.size, totals, onto)
                     : fold_columns<Kind, Tag>(x, sizes, sizes.inner, totals, onto);
  });
}

// Down a few long columns, each step would wait for the one before. So several rows at a time are
// read as one wide row.
template <Fold Kind, class T, class Total>
void fold(const void* values, Around sizes, void* results, bool onto) {
  constexpr Index wide = 4 * Index{hn::MaxLanes(hn::ScalableTag<Total>())};
  const auto* x = static_cast<const T*>(values);
  auto* totals = static_cast<Total*>(results);
  const auto [outer, rows, width] = sizes;
  Index together = 1;
  while (width > 1 && together * width < wide) together *= 2;
  if (together == 1 || rows < std::max<Index>(32, 4 * together)) {
    return fold_plainly<Kind>(x, sizes, totals, onto);
  }
  const Index groups = rows / together;
  const Index done = groups * together;
  std::array<Total, 2 * wide> partial;
  for (Index i = 0; i < outer; ++i, x += rows * width, totals += width) {
    fold_plainly<Kind>(x, {1, groups, together * width}, partial.data(), false);
    fold_plainly<Kind, Total>(partial.data(), {1, together, width}, totals, onto);
    if (done < rows) fold_plainly<Kind>(x + done * width, {1, rows - done, width}, totals, true);
  }
}

template <class T, class Total>
void finish(const void* results, Index count, double divisor, void* y, Write write) {
  const auto* HWY_RESTRICT totals = static_cast<const Total*>(results);
  auto* HWY_RESTRICT to = static_cast<T*>(y);
  const auto each = [&](const auto& value) HWY_ATTR {
    if (write == Write::add) {
      for (Index i = 0; i < count; ++i) to[i] += static_cast<T>(value(totals[i]));
    } else {
      for (Index i = 0; i < count; ++i) to[i] = static_cast<T>(value(totals[i]));
    }
  };
  if constexpr (std::is_same_v<Total, double>) {
    if (divisor != 1) return each([=](double total) { return total / divisor; });
  }
  each([](Total total) { return total; });
}

template <Fold Kind, class T, class Total>
constexpr strided::Folder folder_of{fold<Kind, T, Total>, fold<Kind, Total, Total>,
                                    fold_spaced_rows<Kind, T, Total>, finish<T, Total>};

struct HostFoldLoops final : strided::FoldLoops {
  [[nodiscard]] strided::Folder folder(Fold kind, DType dtype) const override {
    if (is_integer(dtype)) return folder_of<Fold::sum, std::uint64_t, std::uint64_t>;
    return with_real_type(dtype, [&]<class T>(T) {
      if (kind == Fold::sum) return folder_of<Fold::sum, T, double>;
      return kind == Fold::max ? folder_of<Fold::max, T, T> : folder_of<Fold::min, T, T>;
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(strided::FoldLoops, HostFoldLoops)
