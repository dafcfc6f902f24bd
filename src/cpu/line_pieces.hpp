#pragma once

#include "core/parallel.hpp"

namespace autodiff {

/// The positions [begin, end) along an axis.
struct Positions {
  Index begin;
  Index end;
};

/// Shares `count` lines of that length among the threads, as calls of `body(lines, part)`: several
/// whole lines, or up to `width` positions of one. `cost` is the number of elements at a position.
template <class Body>
void for_line_pieces(Index count, Index length, Index width, Index cost, const Body& body) {
  if (length == 0) return;
  const Index per_line = ceil_div(length, width);
  const Index grain = row_grain(std::min(length, width) * cost);
  parallel_for(count * per_line, grain, [&](Index first, Index last) {
    if (per_line == 1) return body(Positions{first, last}, Positions{0, length});
    for (Index piece = first; piece < last; ++piece) {
      const Index line = piece / per_line;
      const Index begin = piece % per_line * width;
      body(Positions{line, line + 1}, Positions{begin, std::min(length, begin + width)});
    }
  });
}

}  // namespace autodiff
