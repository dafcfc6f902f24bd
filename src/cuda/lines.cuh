#pragma once

// Kernels that work along one axis: the rows of a matrix, its columns, or the columns of each
// sequence in a batch. Whichever it is, neighbouring lanes read neighbouring elements.

#include "cuda/long_sum.cuh"
#include "cuda/team.cuh"
#include "kernels/strides.hpp"

namespace autodiff::gpu {

/// The columns of a stack of matrices. Rows are the columns of matrices that have just one.
struct Lines {
  static Lines rows(Index count, Index width) { return {count, width, 1}; }
  static Lines along(Around sizes) { return {sizes.outer, sizes.size, sizes.inner}; }

  Index matrices;
  Index length;  ///< With `offsets`, only a typical one.
  Index columns;
  const Index* offsets = nullptr;  ///< If set, matrix m has the rows [offsets[m], offsets[m + 1]).
  Index pieces = 1;                ///< Each matrix is cut into this many, which count as matrices.
};

/// One of the lines, as one thread of its team sees it.
class Line {
 public:
  __device__ Line(const Lines& lines, Team its_team, Index task) : team(its_team) {
    const Index bands = ceil_div(lines.columns, warp_size);
    const Index wanted = lines.columns == 1 ? 0 : task % bands * warp_size + Team::lane();
    exists_ = wanted < lines.columns;
    const Index column = exists_ ? wanted : 0;
    const Index piece = task / bands;
    const Index matrix = piece / lines.pieces;
    const bool ragged = lines.offsets != nullptr;
    const Index top = ragged ? lines.offsets[matrix] : matrix * lines.length;
    const Index height = ragged ? lines.offsets[matrix + 1] - top : lines.length;
    const Index piece_height = ceil_div(height, lines.pieces);
    const Index skipped = at_most(piece % lines.pieces * piece_height, height);
    number = piece * lines.columns + column;
    length = at_most(piece_height, height - skipped);
    start = (top + skipped) * lines.columns + column;
    stride = lines.columns;
  }

  /// Where this thread's elements lie.
  [[nodiscard]] __device__ Steps places() const {
    return {start + team.rank() * stride, exists_ ? start + length * stride : 0,
            team.size() * stride};
  }

  /// True in the one thread that writes the line's result.
  [[nodiscard]] __device__ bool leads() const { return exists_ && team.leads(); }

  /// The sum of `term(place)` over the line, in the type that it returns.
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
  Index number;  ///< Its place in a result with one element for each line.
  Index length;
  Index start;
  Index stride;

 private:
  bool exists_;  // false beyond the last column, where a team has no elements but joins in
};

template <class Body>
struct AsLine {
  __device__ void operator()(Team team, Index task) const { body(Line(lines, team, task)); }

  Lines lines;
  Body body;
};

/// Calls `body(line)`: with a warp for each row, a block if rows are long, and otherwise a block
/// for each 32 columns.
template <class Body>
void for_each_line(Device device, const Lines& lines, const Body& body) {
  constexpr Index long_row = 2048;
  const Team::Kind kind = lines.columns != 1                       ? Team::Kind::column
                          : lines.length / lines.pieces > long_row ? Team::Kind::block
                                                                   : Team::Kind::warp;
  for_each_team(device, kind, lines.matrices * lines.pieces * ceil_div(lines.columns, warp_size),
                AsLine<Body>{lines, body});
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
  __device__ void operator()(const Line& line) const {
    const Sum total = line.sum([&](Index at) -> Sum { return term(at); });
    if (line.leads()) finish(line.number, total);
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

/// Sums `term(place)` along the middle axis, and calls `finish(line number, sum)`. A few long lines
/// would leave most of the device idle, so those are summed in pieces first.
template <class Sum, class Term, class Finish>
void sum_lines(Device device, Around sizes, const Term& term, const Finish& finish) {
  constexpr Index enough_blocks = 1024;
  const Index blocks = std::max<Index>(1, sizes.outer * ceil_div(sizes.inner, warp_size));
  const Index piece_length = sizes.inner == 1 ? 4096 : 64;  // 16 and 8 elements for each thread
  Lines lines = Lines::along(sizes);
  const Index pieces = std::min(ceil_div(sizes.size, piece_length), enough_blocks / blocks);
  if (pieces <= 2) return for_each_line(device, lines, SumLine<Sum, Term, Finish>{term, finish});

  const Buffer<Sum> memory(device, sizes.outer * pieces * sizes.inner);
  const Partials<Sum> partials{memory.data()};
  lines.pieces = pieces;
  for_each_line(device, lines, SumLine<Sum, Term, Partials<Sum>>{term, partials});
  for_each_line(device, Lines::along({sizes.outer, pieces, sizes.inner}),
                SumLine<Sum, Partials<Sum>, Finish>{partials, finish});
}

/// An extreme and its position along the line.
template <class T>
struct Extremum {
  T value;
  Index position;
};

/// The first maximum, or minimum, of a line that is not empty; or its first NaN.
template <class T>
__device__ Extremum<T> find_extreme(const Line& line, const T* x, bool minimum) {
  const auto displaces = [=](T candidate, T best) {
    return !is_nan(best) && !(minimum ? candidate >= best : candidate <= best);
  };
  Extremum<T> own{x[line.start], line.start};
  for (const Index at : line.places()) {
    if (displaces(x[at], own.value)) own = {x[at], at};
  }
  const Extremum<T> best = line.team.reduce(own, [=](Extremum<T> a, Extremum<T> b) {
    if (a.position < b.position) return displaces(b.value, a.value) ? b : a;
    return displaces(a.value, b.value) ? a : b;
  });
  return {best.value, (best.position - line.start) / line.stride};
}

}  // namespace autodiff::gpu
