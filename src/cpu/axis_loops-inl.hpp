// Loops along one axis. A *line* is the elements that differ only on that axis: a row, or a column.
// Two ways to walk the lines, behind one interface, so that each formula
// is written once and is vectorised along any axis.
//
// A walker's `Totals` hold one number per line. `each(body)` calls `body(at, k)` for every vector
// of elements, and `totals[k]` then has, in each lane, the number for that lane's line.
// `each_line(body)` does the same over an array that has one element per line.

#include "cpu/long_sums.hpp"
#include "cpu/row_totals-inl.hpp"
#include "kernels/softmax.hpp"

#if defined(AUTODIFF_AXIS_LOOPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_AXIS_LOOPS_INL
#undef AUTODIFF_AXIS_LOOPS_INL
#else
#define AUTODIFF_AXIS_LOOPS_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// A product is too little work to hide one chain of additions, so there are four.
template <class T>
HWY_INLINE double dot(const T* a, const T* b, Index size) {
  constexpr Index block = 256 * Vec<T>::lanes;
  double total = 0;
  for (Index first = 0; first < size; first += block, a += block, b += block) {
    std::array<Vec<T>, 4> chains;
    for_strips<T>(std::min(block, size - first), [&](auto at, auto vectors) {
      for (Index v = 0; v < vectors; ++v) {
        chains[v] = mul_add(at.load(a + v * at.count), at.load(b + v * at.count), chains[v]);
      }
    });
    total += ((chains[0] + chains[1]) + (chains[2] + chains[3])).sum();
  }
  return total;
}

/// A few contiguous lines. Each step takes them all, so that none waits for its own total.
template <class T>
struct LineBlock {
  static constexpr Index max_lines = 8;
  using Totals = std::array<Vec<T>, max_lines>;
  std::array<Index, max_lines + 1> starts;  // elements
  Index count;
  Index first_line;

  /// What `each_line` passes for `at`.
  struct Position {
    Index line;
    HWY_INLINE Vec<T> load(const T* array) const { return array[line]; }
    HWY_INLINE void store(T* array, Vec<T> value) const { array[line] = hn::GetLane(value.raw); }
  };

  HWY_INLINE void each(const auto& body) const {
    for (Index k = 0; k < count; ++k) {
      const Index first = starts[k];
      for_lanes<T>(starts[k + 1] - first, [&](auto at) { body(moved(at, first), k); });
    }
  }
  HWY_INLINE void each_line(const auto& body) const {
    for (Index k = 0; k < count; ++k) body(Position{first_line + k}, k);
  }

  HWY_INLINE Totals sums(const auto& term) const {
    Totals totals{};
    for (Index k = 0; k < count; ++k) {
      const Index first = starts[k];
      totals[k] =
          sum_terms<T>(starts[k + 1] - first, [&](auto at) { return term(moved(at, first), k); });
    }
    return totals;
  }
  HWY_INLINE Totals dots(const T* a, const T* b) const {
    Totals totals{};
    for (Index k = 0; k < count; ++k)
      totals[k] = dot(a + starts[k], b + starts[k], starts[k + 1] - starts[k]);
    return totals;
  }
  HWY_INLINE Totals exp_shifts(const T* x) const {
    Totals shifts{};
    for (Index k = 0; k < count; ++k)
      shifts[k] = exp_shift(x + starts[k], starts[k + 1] - starts[k]);
    return shifts;
  }
};

/// Neighbouring columns of a matrix, enough of them to use whole cache lines.
template <class T>
struct ColumnStrip {
  static constexpr Index max_width = 128;
  static constexpr Index lanes = Vec<T>::lanes;
  using Totals = std::array<Vec<T>, max_width / lanes>;
  Index first;  // element
  Index rows;
  Index stride;
  Index width;
  Index first_line;

  HWY_INLINE void each_in_row(Index start, const auto& body) const {
    for_lanes<T>(width, [&](auto at) { body(moved(at, start), at.index / lanes); });
  }
  HWY_INLINE void each(const auto& body) const {
    for (Index row = 0; row < rows; ++row) each_in_row(first + row * stride, body);
  }
  HWY_INLINE void each_line(const auto& body) const { each_in_row(first_line, body); }

  HWY_INLINE Totals sums(const auto& term) const {
    constexpr Index block_rows = 128;
    std::array<T, max_width> running{};
    {
      LongSums<T> long_sums(running.data(), max_width);
      for (Index row = 0; row < rows; row += block_rows) {
        const ColumnStrip block{first + row * stride, std::min(block_rows, rows - row), stride,
                                width};
        Totals partial{};
        block.each([&](auto at, Index k) { partial[k] += term(at, k); });
        if (rows <= block_rows) return partial;
        long_sums.next_block();
        each_in_row(0, [&](auto at, Index k) {
          at.store({running.data(), Write::add}, partial[k]);
        });
      }
    }
    Totals totals{};
    each_in_row(0, [&](auto at, Index k) { totals[k] = at.load(running.data()); });
    return totals;
  }

  HWY_INLINE Totals dots(const T* a, const T* b) const {
    return sums([&](auto at, Index) { return at.load(a) * at.load(b); });
  }

  HWY_INLINE Totals exp_shifts(const T* x) const {
    Totals best{};
    best.fill(-infinity<T>);
    each([&](auto at, Index k) { best[k] = at_least(best[k], at.load_filled(x)); });
    each_line([&](auto, Index k) { best[k] = exp_shift(best[k]); });
    return best;
  }
};

/// Calls `body(walker)` until every line of a tensor of `size` elements is covered.
template <class T, class Body>
void for_lines(const ColumnGroups& groups, Index size, const Body& body) {
  constexpr Index max_width = ColumnStrip<T>::max_width;
  const Index columns = groups.columns;
  const Index strips = ceil_div(columns, max_width);
  const Index tasks = groups.count * strips;
  const Index* offsets = groups.layout.defined() ? groups.layout.offsets().data() : nullptr;
  const auto first_row = [&](Index group) {
    return offsets != nullptr ? offsets[group] : group * groups.rows;
  };
  parallel_for(tasks, row_grain(size / std::max<Index>(1, tasks)), [&](Index begin, Index end) {
    for (Index task = begin; task < end && columns == 1;) {
      LineBlock<T> block{{first_row(task)}, 0, task};
      // Long lines go alone, to stay in cache between the steps.
      do {
        block.starts[++block.count] = first_row(++task);
      } while (task < end && block.count < block.max_lines &&
               block.starts[block.count] - block.starts[0] < 1024);
      body(block);
    }
    for (Index task = begin; task < end && columns > 1; ++task) {
      const Index group = strips == 1 ? task : task / strips;
      const Index row = first_row(group);
      const Index column = (task - group * strips) * max_width;
      body(ColumnStrip<T>{row * columns + column, first_row(group + 1) - row, columns,
                          std::min(max_width, columns - column), group * columns + column});
    }
  });
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
