#include "kernels/sort.hpp"

#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "core/access.hpp"
#include "cpu/line_pieces.hpp"

namespace autodiff {
namespace {

/// Sorts one line after another. No step branches on a comparison, which could not be predicted.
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
    for (const Key* keys = line.keys; keys < line.keys + count * group; keys += group) {
      Key least = keys[0];
      for (Index i = 0; i < group; ++i) least = std::min(least, keys[i]);
      bound = std::max(bound, least);
    }
    Index kept = 0;
    for (Index i = 0; i < size; ++i) {
      const Key key = line.keys[i];
      line.keys[kept] = key;
      line.places[kept] = i;
      kept += key <= bound ? 1 : 0;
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

template <class T>
void sort_lines(const T* x, Around sizes, Index count, bool descending, Index* positions) {
  using Key = SortKey<T>;
  const Index size = sizes.size;
  const Index inner = sizes.inner;
  const Key flip = descending ? ~Key{0} : 0;
  for_line_pieces(sizes.outer, inner, 1, size, [=] {
    return [=, sorter = LineSorter<Key>(size)](Index o, Index i, Index) mutable {
      const T* line = x + o * size * inner + i;
      Key* keys = sorter.keys();
      const auto key = [=](T value) { return sort_key<T>(std::bit_cast<Key>(value)) ^ flip; };
      if (inner == 1) {
        std::transform(line, line + size, keys, key);
      } else {
        for (Index k = 0; k < size; ++k) keys[k] = key(line[k * inner]);
      }
      const Index* sorted = sorter.smallest(count);
      for (Index k = 0; k < count; ++k) positions[(o * count + k) * inner + i] = sorted[k];
    };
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

const SortKernels& SortKernels::host() {
  static const HostSort implementation;
  return implementation;
}

}  // namespace autodiff
