#include "kernels/select.hpp"

#include "core/access.hpp"
#include "core/fail.hpp"
#include "cpu/frequent_rows.hpp"
#include "cpu/line_pieces.hpp"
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

/// Some of the picks.
struct Box {
  Positions outer;
  Positions ks;
  Positions columns;
};

/// Calls `body(cell, value, length)` for each run of picks that lie side by side, with where it
/// starts in x and among the values.
template <class Body>
[[gnu::noinline]] void for_each_run(const Picks& picks, const Box box, const Body body) {
  const IndexRange range = picks.range;
  const Index count = picks.count;
  const Index inner = picks.inner;
  const Index lanes = picks.indices.shape(2);
  const Index outer_step = picks.indices.shape(0) == 1 ? 0 : count * lanes;
  const auto* indices = input<Index>(picks.indices);
  const auto for_each_row = [&](const auto& visit) {
    for (Index o = box.outer.begin; o < box.outer.end; ++o) {
      for (Index k = box.ks.begin; k < box.ks.end; ++k) {
        visit(indices + o * outer_step, k, o * range.size, o * count + k);
      }
    }
  };
  const Index begin = box.columns.begin;
  const Index end = box.columns.end;
  if (inner == 1) {
    for_each_row([&](const Index* own, Index k, Index first, Index row) {
      body(first + checked_place(range, own[k]), row, 1);
    });
  } else if (lanes == 1) {
    for_each_row([&](const Index* own, Index k, Index first, Index row) {
      body((first + checked_place(range, own[k])) * inner + begin, row * inner + begin,
           end - begin);
    });
  } else {
    for_each_row([&](const Index* own, Index k, Index first, Index row) {
      const Index* index = own + k * inner + begin;
      Index cell = first * inner + begin;
      Index value = row * inner + begin;
      for (const Index* last = index + (end - begin); index < last; ++index) {
        body(cell++ + checked_place(range, *index) * inner, value++, 1);
      }
    });
  }
}

template <class T>
void copy_run(const T* from, Index length, T* to) {
  if (length >= 8) {
    std::copy_n(from, length, to);
  } else {
    for (Index i = 0; i < length; ++i) to[i] = from[i];
  }
}

template <class T>
void add_run(const T* __restrict from, Index length, T* __restrict to) {
  for (Index i = 0; i < length; ++i) to[i] += from[i];
}

template <class T>
void gather_values(const T* x, const Picks& picks, T* values) {
  const Index inner = picks.inner;
  for_line_pieces(picks.outer, picks.count, row_grain(inner), inner, [&](auto outer, auto ks) {
    for_each_run(picks, {outer, ks, {0, inner}}, [=](Index cell, Index value, Index length) {
      copy_run(x + cell, length, values + value);
    });
  });
}

/// Shares out whole columns of x, so that each element has one writer and one order.
void for_each_box(const Picks& picks, FunctionRef<void(const Box&)> body) {
  constexpr Index width = 1024;  // narrower strips of the indices would not be prefetched
  for_line_pieces(picks.outer, picks.inner, width, picks.count, [&](auto outer, auto columns) {
    body({outer, {0, picks.count}, columns});
  });
}

template <auto Put, class T>
void scatter_values(const T* values, const Picks& picks, T* x) {
  for_each_box(picks, [&](const Box& box) {
    for_each_run(picks, box, [=](Index cell, Index value, Index length) {
      Put(values + value, length, x + cell);
    });
  });
}

/// Whether so many values may meet in one place that their sum needs float64. It looks at the
/// indices only where each moves many values, so that looking is cheap.
bool may_sum_many(const Picks& picks) {
  if (picks.count <= most_narrow_terms) return false;
  if (picks.indices.size() != picks.count || picks.outer * picks.inner < 16) return true;
  Tensor places = empty_like(picks.indices);
  SelectKernels::host().resolve(picks.indices, picks.range, places);
  return !FrequentRows(places.values<Index>()).rows().empty();
}

/// Adds in a float64 copy of x, one outer position at a time.
void scatter_long_sums(const float* values, const Picks& picks, float* x) {
  const Index size = picks.range.size;
  const Index inner = picks.inner;
  for_each_box(picks, [&](const Box& box) {
    const Index width = box.columns.end - box.columns.begin;
    Tensor room = empty({size, inner}, DType::f64);
    auto* sums = output<double>(room);
    for (Index o = box.outer.begin; o < box.outer.end; ++o) {
      const Box own{{o, o + 1}, box.ks, box.columns};
      const Index first = o * size * inner;
      const auto for_each_touched = [&](const auto& body) {
        if (size > 4 * picks.count) return for_each_run(picks, own, body);  // few of many
        if (width == inner) return body(first, 0, size * inner);
        for (Index row = 0; row < size; ++row)
          body(first + row * inner + box.columns.begin, 0, width);
      };
      for_each_touched([=](Index cell, Index, Index length) {
        for (Index i = cell; i < cell + length; ++i) sums[i - first] = x[i];
      });
      for_each_run(picks, own, [=](Index cell, Index value, Index length) {
        for (Index i = 0; i < length; ++i) sums[cell - first + i] += values[value + i];
      });
      for_each_touched([=](Index cell, Index, Index length) {
        for (Index i = cell; i < cell + length; ++i) x[i] = static_cast<float>(sums[i - first]);
      });
    }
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
      gather_values(input<T>(x), picks, output<T>(values));
    });
  }

  void scatter(const Tensor& values, const Picks& picks, Write write, Tensor& x) const override {
    if (write == Write::add && x.dtype() == DType::f32 && may_sum_many(picks)) {
      return scatter_long_sums(input<float>(values), picks, output<float>(x));
    }
    with_any_type(x.dtype(), [&]<class Element>(Element) {
      using T = Wrapping<Element>;
      if (write == Write::overwrite) {
        scatter_values<copy_run<T>>(input<T>(values), picks, output<T>(x));
      } else if constexpr (!std::is_same_v<T, bool>) {
        scatter_values<add_run<T>>(input<T>(values), picks, output<T>(x));
      }
    });
  }
};

}  // namespace

const SelectKernels& SelectKernels::host() {
  static const HostSelect implementation;
  return implementation;
}

}  // namespace autodiff
