#pragma once

// How a batch is cut for Winograd's convolution (see winograd-inl.hpp).

#include <span>
#include <vector>

#include "autodiff/core/runtime.hpp"
#include "core/parallel.hpp"
#include "cpu/sequences.hpp"
#include "kernels/window_maxout.hpp"

namespace autodiff {

inline constexpr Index group_rows = 4;

/// Up to four rows, and the sequence that they are in.
struct RowGroup {
  RowRange rows;
  RowRange sequence;
};

using Groups = std::span<const RowGroup>;

/// The groups of a batch; none if the direct product is the quicker. It is for narrow layers, where
/// the additions dominate; for very short sequences, whose groups are part empty; and for a few
/// rows, which cannot pay for reading weights of twice the size.
inline std::vector<RowGroup> plan_groups(const WindowMaxout& layer) {
  const Layout& layout = layer.layout;
  const bool is_wide = layer.width() >= 32 && layer.outputs() * layer.pieces() >= 32;
  if (layer.window != 1 || !is_wide || layout.rows() < 10) return {};
  std::vector<RowGroup> groups;
  groups.reserve(layout.rows() / group_rows + layout.count());
  const auto offsets = layout.offsets();
  for (Index s = 0; s < layout.count(); ++s) {
    for (Index row = offsets[s]; row < offsets[s + 1]; row += group_rows) {
      groups.push_back(
          {{row, std::min(row + group_rows, offsets[s + 1])}, {offsets[s], offsets[s + 1]}});
    }
  }
  if (5 * std::ssize(groups) > 2 * layout.rows()) groups.clear();
  return groups;
}

/// Calls `body(block)` in parallel, on blocks whose inputs and products stay in cache beside the
/// weights. A group's result does not depend on its block, so they may be cut to suit the threads.
template <class Body>
void for_blocks(Groups groups, const Body& body) {
  constexpr Index block_groups = 24;
  constexpr Index tile = 4;  // whole tiles of a product are the quickest
  const Index tiles = ceil_div(std::ssize(groups), tile);
  const Index even = round_up(ceil_div(std::ssize(groups), block_groups), threads());
  const Index blocks = std::min(even, ceil_div(tiles, 4));
  parallel_for(blocks, 1, [&](Index block, Index /*end*/) {
    const Index begin = block * tiles / blocks * tile;
    const Index end = std::min<Index>(std::ssize(groups), (block + 1) * tiles / blocks * tile);
    body(groups.subspan(begin, end - begin));
  });
}

}  // namespace autodiff
