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

/// Calls `body(row, column, run, length)` for each run of the values whose picks lie side by side.
/// They start at that row of x, as a matrix of `inner` columns, and that column of the box.
template <class T, class Body>
[[gnu::noinline]] void for_each_run(const Picks& picks, const Box box, T* values, const Body body) {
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
  const Index width = box.columns.end - begin;
  if (inner == 1) {
    for_each_row([&](const Index* own, Index k, Index first, Index row) {
      body(first + checked_place(range, own[k]), 0, values + row, 1);
    });
  } else if (lanes == 1) {
    for_each_row([&](const Index* own, Index k, Index first, Index row) {
      body(first + checked_place(range, own[k]), 0, values + row * inner + begin, width);
    });
  } else {
    for_each_row([&](const Index* own, Index k, Index first, Index row) {
      const Index* chosen = own + k * inner + begin;
      T* run = values + row * inner + begin;
      constexpr Index ahead = 8;  // the processor does not foresee the next rows of a strip
      for (Index i = 0; width < inner && k + ahead < count && i < width; i += 8) {
        __builtin_prefetch(chosen + ahead * inner + i);
        __builtin_prefetch(run + ahead * inner + i);
      }
      for (Index i = 0; i < width; ++i)
        body(first + checked_place(range, chosen[i]), i, run + i, 1);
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
    for_each_run(picks, {outer, ks, {0, inner}}, values,
                 [=](Index row, Index column, T* run, Index length) {
                   copy_run(x + row * inner + column, length, run);
                 });
  });
}

/// Shares out strips of whole columns of x, so that each element has one writer and one order.
/// Where each column has its own indices, a strip is narrow enough to stay in the cache.
void for_each_box(const Picks& picks, FunctionRef<void(const Box&)> body) {
  const Index fitting = round_up(32768 / (picks.range.size + 1) + 1, 32);
  const Index width = picks.indices.shape(2) == 1 ? 1024 : fitting;
  for_line_pieces(picks.outer, picks.inner, width, picks.count, [&](auto outer, auto columns) {
    body({outer, {0, picks.count}, columns});
  });
}

template <auto Put, class T>
void scatter_values(const T* values, const Picks& picks, T* x) {
  const Index inner = picks.inner;
  for_each_box(picks, [&](const Box& box) {
    T* strip = x + box.columns.begin;
    for_each_run(picks, box, values, [=](Index row, Index column, const T* run, Index length) {
      Put(run, length, strip + row * inner + column);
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

/// Adds in a float64 copy of a strip of x, one outer position at a time.
void scatter_long_sums(const float* values, const Picks& picks, float* x) {
  const Index size = picks.range.size;
  const Index inner = picks.inner;
  for_each_box(picks, [&](const Box& box) {
    const Index width = box.columns.end - box.columns.begin;
    float* strip = x + box.columns.begin;
    Tensor room = empty({size, width}, DType::f64);
    auto* sums = output<double>(room);
    for (Index o = box.outer.begin; o < box.outer.end; ++o) {
      const Box own{{o, o + 1}, box.ks, box.columns};
      const Index first = o * size;
      const auto for_each_touched = [&](const auto& body) {
        const auto visit = [=](Index row, Index column, const float*, Index length) {
          body(strip + row * inner + column, sums + (row - first) * width + column, length);
        };
        if (size > 4 * picks.count) return for_each_run(picks, own, values, visit);  // few of many
        if (width == inner) return visit(first, 0, nullptr, size * inner);
        for (Index row = first; row < first + size; ++row) visit(row, 0, nullptr, width);
      };
      for_each_touched([](float* cells, double* wide, Index length) {
        for (Index i = 0; i < length; ++i) wide[i] = cells[i];
      });
      for_each_run(picks, own, values,
                   [=](Index row, Index column, const float* run, Index length) {
                     for (Index i = 0; i < length; ++i)
                       sums[(row - first) * width + column + i] += run[i];
                   });
      for_each_touched([](float* cells, double* wide, Index length) {
        for (Index i = 0; i < length; ++i) cells[i] = static_cast<float>(wide[i]);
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
