#include "kernels/sort.hpp"

#include <array>
#include <numeric>
#include <span>

// The loops are plain, and the compiler vectorises them for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sort.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

/// Sorts one line after another. It avoids branching on single keys, which could not be predicted.
template <class Key>
class LineSorter {
 public:
  explicit LineSorter(Index size)
      : size_(size),
        keys_(empty({2, size}, dtype_of<Key>)),
        places_(empty({2, size}, DType::i64)) {}

  /// Where the next line's keys go.
  Key* keys() { return output<Key>(keys_); }

  /// The positions of at least the `count` smallest keys, in order.
  const Index* smallest(Index count) {
    Side from{keys(), output<Index>(places_)};
    Side to{from.keys + size_, from.places + size_};
    const Index kept = keep_candidates(from, count);
    if (kept <= most_counted) {
      count_smaller(from, kept, to.places);
      return to.places;
    }
    return radix_sort(from, to, kept);
  }

 private:
  struct Side {
    Key* keys;
    Index* places;
  };

  static constexpr Index most_counted = 48;

  static Key least(const Key* keys, Index count) {
    Key found = ~Key{0};
    for (Index i = 0; i < count; ++i) found = keys[i] < found ? keys[i] : found;
    return found;
  }

  /// Each of `count` groups has a key no larger than the largest of their minima. So no key above
  /// that is needed, and about count log(count) are left.
  [[nodiscard]] Index keep_candidates(Side line, Index count) const {
    const Index size = size_;
    const Index group = size / count;
    if (group < 4) {
      std::iota(line.places, line.places + size, 0);
      return size;
    }
    Key bound = 0;
    for (Index n = 0; n < count; ++n) bound = std::max(bound, least(line.keys + n * group, group));
    Index kept = 0;
    constexpr Index block = 32;
    for (Index first = 0; first < size; first += block) {
      if (first + block <= size && least(line.keys + first, block) > bound) continue;
      for (Index i = first; i < std::min(first + block, size); ++i) {
        const Key key = line.keys[i];
        line.keys[kept] = key;
        line.places[kept] = i;
        kept += key <= bound ? 1 : 0;
      }
    }
    return kept;
  }

  /// A key's place in a short line is the number of keys that go before it.
  static void count_smaller(Side line, Index size, Index* sorted) {
    for (Index i = 0; i < size; ++i) {
      const Key key = line.keys[i];
      Key before = 0;
      for (Index j = 0; j < i; ++j) before += line.keys[j] <= key ? 1 : 0;
      for (Index j = i + 1; j < size; ++j) before += line.keys[j] < key ? 1 : 0;
      sorted[before] = line.places[i];
    }
  }

  /// By one byte after another, from the lowest.
  static const Index* radix_sort(Side from, Side to, Index size) {
    const auto digit = [](Key key, std::size_t byte) { return key >> (8 * byte) & 255; };
    std::array<std::array<Index, 256>, sizeof(Key)> counts{};
    for (const Key key : std::span(from.keys, size)) {
      for (std::size_t byte = 0; byte < sizeof(Key); ++byte) ++counts[byte][digit(key, byte)];
    }
    for (std::size_t byte = 0; byte < sizeof(Key); ++byte) {
      auto& next = counts[byte];
      if (next[digit(from.keys[0], byte)] == size) continue;
      std::exclusive_scan(next.begin(), next.end(), next.begin(), Index{0});
      for (Index i = 0; i < size; ++i) {
        const Key key = from.keys[i];
        const Index at = next[digit(key, byte)]++;
        to.keys[at] = key;
        to.places[at] = from.places[i];
      }
      std::swap(from, to);
    }
    return from.places;
  }

  Index size_;
  Tensor keys_;
  Tensor places_;
};

template <class T, class Key>
void write_keys(const T* line, Index size, Index step, Key flip, Key* __restrict keys) {
  const auto key = [=](T value) { return sort_key<T>(std::bit_cast<Key>(value)) ^ flip; };
  if (step == 1) {
    for (Index k = 0; k < size; ++k) keys[k] = key(line[k]);
  } else {
    for (Index k = 0; k < size; ++k) keys[k] = key(line[k * step]);
  }
}

template <class T>
void sort_lines(const T* x, Around sizes, Index count, bool descending, Index* positions) {
  using Key = SortKey<T>;
  const Index size = sizes.size;
  const Index inner = sizes.inner;
  const Key flip = descending ? ~Key{0} : 0;
  parallel_for(sizes.outer * inner, row_grain(size), [=](Index begin, Index end) {
    LineSorter<Key> sorter(size);
    for (Index number = begin; number < end; ++number) {
      const Index o = number / inner;
      const Index i = number % inner;
      write_keys(x + o * size * inner + i, size, inner, flip, sorter.keys());
      const Index* sorted = sorter.smallest(count);
      for (Index k = 0; k < count; ++k) positions[(o * count + k) * inner + i] = sorted[k];
    }
  });
}

struct HostSort final : SortKernels {
  void argsort(const Tensor& x, Around sizes, Index count, bool descending,
               Tensor& positions) const override {
    with_any_type(x.dtype(), [&]<class T>(T) {
      if constexpr (!std::is_same_v<T, bool>) {
        sort_lines(input<T>(x), sizes, count, descending, output<Index>(positions));
      }
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(SortKernels, HostSort)
