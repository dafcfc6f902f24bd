#pragma once

#include "core/parallel.hpp"

namespace autodiff {

/// Cuts each of `lines` lines of that length into pieces of up to `width`, and shares them among
/// the threads. Each task calls `start()` once, and then what that returns with (line, begin, end)
/// for each of its pieces. `cost` is the number of elements behind one position of a line.
template <class Start>
void for_line_pieces(Index lines, Index length, Index width, Index cost, const Start& start) {
  if (length == 0) return;
  const Index per_line = ceil_div(length, width);
  const Index grain = row_grain(std::min(length, width) * cost);
  parallel_for(lines * per_line, grain, [&](Index first, Index last) {
    auto body = start();
    Index line = first / per_line;
    Index begin = first % per_line * width;
    for (Index piece = first; piece < last; ++piece) {
      const Index end = std::min(length, begin + width);
      body(line, begin, end);
      begin = end == length ? 0 : end;
      line += end == length ? 1 : 0;
    }
  });
}

}  // namespace autodiff
