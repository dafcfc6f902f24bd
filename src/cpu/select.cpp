#include "kernels/select.hpp"

#include "core/access.hpp"
#include "core/fail.hpp"
#include "cpu/line_pieces.hpp"
#include "kernels/embedding.hpp"
#include "kernels/wrapping.hpp"

namespace autodiff {
namespace {

[[noreturn, gnu::noinline]] void fail_outside(Index index, Index size) {
  fail<ValueError>(IndexRange::complaint, index, size);
}

Index checked_place(IndexRange range, Index index) {
  if (range.holds(index)) [[likely]] {
    return index;
  }
  if (!range.holds(range.place(index))) fail_outside(index, range.size);
  return range.place(index);
}

struct Positions {
  Index begin;
  Index end;
};

/// Picks as plain numbers, which a loop can keep in registers.
struct Picker {
  explicit Picker(const Picks& picks)
      : count(picks.count),
        inner(picks.inner),
        range(picks.range),
        indices(input<Index>(picks.indices)),
        whole_rows(picks.indices.shape(2) == 1),
        outer_step(picks.indices.shape(0) == 1 ? 0 : count * picks.indices.shape(2)) {}

  /// Calls `body(place, k, i)` for some of the picks at one outer position.
  template <class Body>
  [[gnu::always_inline]] void each(Index o, Positions ks, Positions columns,
                                   const Body& body) const {
    const Index* own = indices + o * outer_step;
    if (inner == 1) {
      for (Index k = ks.begin; k < ks.end; ++k) body(checked_place(range, own[k]), k, 0);
    } else if (whole_rows) {
      for (Index k = ks.begin; k < ks.end; ++k) {
        const Index place = checked_place(range, own[k]);
        for (Index i = columns.begin; i < columns.end; ++i) body(place, k, i);
      }
    } else {
      for (Index k = ks.begin; k < ks.end; ++k) {
        for (Index i = columns.begin; i < columns.end; ++i) {
          body(checked_place(range, own[k * inner + i]), k, i);
        }
      }
    }
  }

  /// How many columns of x to work on at a time, so that they stay in the cache.
  [[nodiscard]] Index tile_width() const {
    const Index fitting = round_up(32768 / (range.size + 1) + 1, 16);
    return std::min(inner, whole_rows ? std::max<Index>(fitting, 256) : fitting);
  }

  Index count;
  Index inner;
  IndexRange range;
  const Index* indices;
  bool whole_rows;
  Index outer_step;
};

template <class T>
void gather_values(const T* x, Index outer, Picker p, T* values) {
  for_line_pieces(outer, p.count, row_grain(p.inner), p.inner, [=] {
    return [=](Index o, Index begin, Index end) {
      const T* __restrict from = x + o * p.range.size * p.inner;
      T* __restrict to = values + o * p.count * p.inner;
      p.each(o, {begin, end}, {0, p.inner}, [=](Index place, Index k, Index i) {
        to[k * p.inner + i] = from[place * p.inner + i];
      });
    };
  });
}

// A task has whole columns of x, so each element has one writer and one order.
template <bool Add, class T>
void scatter_values(const T* values, Index outer, Picker p, T* x) {
  for_line_pieces(outer, p.inner, p.tile_width(), p.count, [=] {
    return [=](Index o, Index begin, Index end) {
      const T* __restrict from = values + o * p.count * p.inner;
      T* __restrict to = x + o * p.range.size * p.inner;
      p.each(o, {0, p.count}, {begin, end}, [=](Index place, Index k, Index i) {
        T& cell = to[place * p.inner + i];
        cell = Add ? T(cell + from[k * p.inner + i]) : from[k * p.inner + i];
      });
    };
  });
}

/// Adds in float64, for when many values may meet in one place.
void scatter_long_sums(const float* values, Index outer, Picker p, float* x) {
  const Index size = p.range.size;
  const Index width = p.tile_width();
  for_line_pieces(outer, p.inner, width, p.count, [=] {
    return [=, room = empty({size, width}, DType::f64)](Index o, Index begin, Index end) mutable {
      const float* from = values + o * p.count * p.inner + begin;
      float* to = x + o * size * p.inner + begin;
      auto* sums = output<double>(room);
      const auto each_pick = [&](const auto& body) {
        p.each(o, {0, p.count}, {begin, end}, [&](Index place, Index k, Index i) {
          body(place * width + i - begin, place * p.inner + i - begin, k * p.inner + i - begin);
        });
      };
      const auto each_cell = [&](const auto& body) {
        if (size > 4 * p.count) return each_pick(body);  // the cost must not follow the size of x
        if (p.inner == 1) {
          for (Index place = 0; place < size; ++place) body(place, place, 0);
          return;
        }
        for (Index place = 0; place < size; ++place) {
          for (Index i = 0; i < end - begin; ++i) body(place * width + i, place * p.inner + i, 0);
        }
      };
      each_cell([=](Index sum, Index cell, Index) { sums[sum] = to[cell]; });
      each_pick([=](Index sum, Index, Index value) { sums[sum] += from[value]; });
      each_cell([=](Index sum, Index cell, Index) { to[cell] = static_cast<float>(sums[sum]); });
    };
  });
}

struct HostSelect final : SelectKernels {
  void resolve(const Tensor& indices, IndexRange range, Tensor& places) const override {
    std::ranges::transform(indices.values<Index>(), output<Index>(places),
                           [=](Index index) { return checked_place(range, index); });
  }

  void gather(const Tensor& x, const Picks& picks, Tensor& values) const override {
    with_any_type(x.dtype(), [&]<class Element>(Element) {
      using T = Wrapping<Element>;
      gather_values(input<T>(x), picks.outer, Picker(picks), output<T>(values));
    });
  }

  void scatter(const Tensor& values, const Picks& picks, Write write, Tensor& x) const override {
    const Picker picker(picks);
    if (write == Write::add && x.dtype() == DType::f32 && picks.count > most_narrow_terms) {
      return scatter_long_sums(input<float>(values), picks.outer, picker, output<float>(x));
    }
    with_any_type(x.dtype(), [&]<class Element>(Element) {
      using T = Wrapping<Element>;
      constexpr bool can_add = !std::is_same_v<T, bool>;
      const auto kernel =
          write == Write::add ? scatter_values<can_add, T> : scatter_values<false, T>;
      kernel(input<T>(values), picks.outer, picker, output<T>(x));
    });
  }
};

}  // namespace

const SelectKernels& SelectKernels::host() {
  static const HostSelect implementation;
  return implementation;
}

}  // namespace autodiff
