#pragma once

// How ops that move rows declare their output's layout.

#include "autodiff/tape/op_call.hpp"

namespace autodiff {

inline void keep_layout_if(Forward& call, bool same_rows, std::size_t input = 0) {
  if (same_rows) {
    call.keep_layout(input);
  } else {
    call.drop_layout();
  }
}

/// Whether the rows [first, last] of a ragged batch belong to one sequence.
bool within_one_sequence(const Layout& layout, Index first, Index last);

/// The same elements in that many rows; undefined if a row would straddle two sequences.
Layout reshaped(const Layout& layout, Index rows);

}  // namespace autodiff
