#pragma once

// Kernels that work along one axis: the rows of a matrix, its columns, or the columns of each
// sequence in a batch. Whichever it is, neighbouring lanes read neighbouring elements.

#include "cuda/long_sum.cuh"
#include "cuda/team.cuh"
#include "kernels/strides.hpp"

namespace autodiff::gpu {

/// The columns of a stack of matrices. Rows are the columns of matrices that have just one.
struct AxisLoops {
  static AxisLoops rows(Index count, Index width) { return {count, width, 1}; }
  static AxisLoops along(Around sizes) { return {sizes.outer, sizes.size, sizes.inner}; }

  Index matrices;
  Index length;  ///< With `offsets`, only a typical one.
  Index columns;
  const Index* offsets = nullptr;  ///< If set, matrix m has the rows [offsets[m], offsets[m + 1]).
  Index pieces = 1;                ///< Each matrix is cut into this many, which count as matrices.
};

/// One of the loops, as one thread of its team sees it.
class AxisLoop {
 public:
  __device__ AxisLoop(const AxisLoops& loops, Team its_team, Index task) : team(its_team) {
    const Index bands = ceil_div(loops.columns, warp_size);
    const Index wanted = loops.columns == 1 ? 0 : task % bands * warp_size + Team::lane();
    exists_ = wanted < loops.columns;
    const Index column = exists_ ? wanted : 0;
    const Index piece = task / bands;
    const Index matrix = piece / loops.pieces;
    const bool ragged = loops.offsets != nullptr;
    const Index top = ragged ? loops.offsets[matrix] : matrix * loops.length;
    const Index height = ragged ? loops.offsets[matrix + 1] - top : loops.length;
    const Index piece_height = ceil_div(height, loops.pieces);
    const Index skipped = at_most(piece % loops.pieces * piece_height, height);
    number = piece * loops.columns + column;
    length = at_most(piece_height, height - skipped);
    start = (top + skipped) * loops.columns + column;
    stride = loops.columns;
  }

  /// Where this thread's elements lie.
  [[nodiscard]] __device__ Steps places() const {
    return {start + team.rank() * stride, exists_ ? start + length * stride : 0,
            team.size() * stride};
  }

  /// True in the one thread that writes the loop's result.
  [[nodiscard]] __device__ bool leads() const { return exists_ && team.leads(); }

  /// The sum of `term(place)` over the loop, in the type that it returns.
  template <class Term>
  __device__ auto sum(const Term& term) const {
    LongSum<decltype(term(start))> own;
    for (const Index at : places()) own.add(term(at));
    return team.sum(own.total());
  }

  /// The largest `term(place)` that is not NaN, or -infinity.
  template <class Term>
  __device__ auto max(const Term& term) const {
    auto best = -infinity<decltype(term(start))>;
    for (const Index at : places()) best = at_least(best, term(at));
    return team.max(best);
  }

  Team team;
  Index number;  ///< Its place in a result with one element for each loop.
  Index length;
  Index start;
  Index stride;

 private:
  bool exists_;  // false beyond the last column, where a team has no elements but joins in
};

template <class Body>
struct AsLine {
  __device__ void operator()(Team team, Index task) const { body(AxisLoop(loops, team, task)); }

  AxisLoops loops;
  Body body;
};

/// Calls `body(loop)`: with a warp for each row, a block if rows are long, and otherwise a block
/// for each 32 columns.
template <class Body>
void for_each_axis_loop(Device device, const AxisLoops& loops, const Body& body) {
  constexpr Index long_row = 2048;
  const Team::Kind kind = loops.columns != 1                       ? Team::Kind::column
                          : loops.length / loops.pieces > long_row ? Team::Kind::block
                                                                   : Team::Kind::warp;
  for_each_team(device, kind, loops.matrices * loops.pieces * ceil_div(loops.columns, warp_size),
                AsLine<Body>{loops, body});
}

/// Two sums that are taken in one pass.
template <class T>
struct Pair {
  __device__ Pair operator+(Pair other) const {
    return {first + other.first, second + other.second};
  }

  T first;
  T second;
};

template <class Sum, class Term, class Finish>
struct SumLine {
  __device__ void operator()(const AxisLoop& loop) const {
    const Sum total = loop.sum([&](Index at) -> Sum { return term(at); });
    if (loop.leads()) finish(loop.number, total);
  }

  Term term;
  Finish finish;
};

/// An array, as a term to read or as a way to finish.
template <class Sum>
struct Partials {
  __device__ Sum operator()(Index at) const { return data[at]; }
  __device__ void operator()(Index at, Sum total) const { data[at] = total; }

  Sum* data;
};

/// Sums `term(place)` along the middle axis, and calls `finish(loop number, sum)`. A few long loops
/// would leave most of the device idle, so those are summed in pieces first.
template <class Sum, class Term, class Finish>
void sum_lines(Device device, Around sizes, const Term& term, const Finish& finish) {
  constexpr Index enough_blocks = 1024;
  const Index blocks = std::max<Index>(1, sizes.outer * ceil_div(sizes.inner, warp_size));
  const Index piece_length = sizes.inner == 1 ? 4096 : 64;  // 16 and 8 elements for each thread
  AxisLoops loops = AxisLoops::along(sizes);
  const Index pieces = std::min(ceil_div(sizes.size, piece_length), enough_blocks / blocks);
  if (pieces <= 2)
    return for_each_axis_loop(device, loops, SumLine<Sum, Term, Finish>{term, finish});

  const Buffer<Sum> memory(device, sizes.outer * pieces * sizes.inner);
  const Partials<Sum> partials{memory.data()};
  loops.pieces = pieces;
  for_each_axis_loop(device, loops, SumLine<Sum, Term, Partials<Sum>>{term, partials});
  for_each_axis_loop(device, AxisLoops::along({sizes.outer, pieces, sizes.inner}),
                     SumLine<Sum, Partials<Sum>, Finish>{partials, finish});
}

/// An extreme and its position along the loop.
template <class T>
struct Extremum {
  T value;
  Index position;
};

/// The first maximum, or minimum, of a loop that is not empty; or its first NaN.
template <class T>
__device__ Extremum<T> find_extreme(const AxisLoop& loop, const T* x, bool minimum) {
  const auto displaces = [=](T candidate, T best) {
    return !is_nan(best) && !(minimum ? candidate >= best : candidate <= best);
  };
  Extremum<T> own{x[loop.start], loop.start};
  for (const Index at : loop.places()) {
    if (displaces(x[at], own.value)) own = {x[at], at};
  }
  const Extremum<T> best = loop.team.reduce(own, [=](Extremum<T> a, Extremum<T> b) {
    if (a.position < b.position) return displaces(b.value, a.value) ? b : a;
    return displaces(a.value, b.value) ? a : b;
  });
  return {best.value, (best.position - loop.start) / loop.stride};
}

}  // namespace autodiff::gpu
