// A block of b is packed into panels that fit the second-level cache, and strips of a's rows pass
// over it, a register tile at a time. Nothing is copied that is as quick to read where it lies.

#include "autodiff/core/create.hpp"
#include "autodiff/core/runtime.hpp"
#include "cpu/long_sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/product.cpp"
#include <hwy/foreach_target.h>

#include "cpu/packed-inl.hpp"
#include "cpu/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

/// Half of the second-level cache, on the processors that have the least.
constexpr Index block_bytes = (has_avx512 ? 512 : 256) << 10;

/// Whether b is as quick to read where it lies: its rows are short, or so few that the processor
/// can follow them all.
template <class T>
bool is_like_panels(const Matmul<T>& p) {
  return p.b.column_step == 1 && (p.b.row_step * Index{sizeof(T)} <= 512 || p.size.depth <= 8);
}

/// The rectangle of c whose corner is (row, column). The column must start a panel.
template <class T>
Matmul<T> part_of(Matmul<T> p, Index row, Index rows, Index column, Index columns) {
  p.size.rows = std::min(rows, p.size.rows - row);
  p.size.columns = std::min(columns, p.size.columns - column);
  p.a = p.a.at(row, 0);
  p.b = p.b.at(0, column);
  p.c = p.c.at(row, column);
  if (p.bias != nullptr) p.bias += column;
  if (p.panels != nullptr) p.panels += column * p.size.depth;
  return p;
}

/// A product on one thread.
template <class T>
class Blocks {
 public:
  explicit Blocks(const Matmul<T>& product) : p_(product) {
    const auto [rows, columns, depth] = p_.size;
    const bool a_is_transposed = p_.a.column_step != 1;
    depth_ = std::clamp<Index>(depth, 1, a_is_transposed ? strip_depth : Packed<T>::block_depth);
    packs_b_ = p_.panels == nullptr && (columns % lanes != 0 || !is_like_panels(p_));
    width_ = p_.panels != nullptr ? panel_width : std::min(panel_width, round_up(columns, lanes));
    columns_ = round_up(columns, width_);
    if (const Index most = block_bytes / Index{sizeof(T)}; columns_ * depth_ > most) {
      columns_ = round_up(ceil_div(columns, ceil_div(columns_ * depth_, most)), width_);
    }
    is_far_ = p_.panels != nullptr && columns * depth * Index{sizeof(T)} > block_bytes;
    // A long stride would crowd the columns of a into a few sets of the cache.
    packs_a_ =
        a_is_transposed && columns > panel_width && p_.a.column_step * Index{sizeof(T)} % 1024 == 0;
    // With little depth the time goes to writing c, which is quickest along a few rows.
    is_shallow_ = depth < 32 && columns > 8 * panel_width;
    rows_ = Packed<T>::block_rows * (columns <= panel_width ? 8 : 1);
    if (is_shallow_) rows_ = tile_rows;
    if (packs_a_) rows_ = line;
    if (p_.repeat.count > 1 && !packs_a_) {
      const Index each = (rows + depth_) * columns_ + rows * depth_;
      matrices_ = std::clamp<Index>(4096 / each, 1, p_.repeat.count);
    }
  }

  void run() {
    Tensor scratch;
    if (packs_b_) {
      scratch = empty({matrices_ * depth_ * columns_}, dtype_of<T>);
      packed_ = output<T>(scratch);
    }
    const auto [rows, columns, depth] = p_.size;
    for (Index first = 0; first < p_.repeat.count; first += matrices_) {
      const Matmul<T> some = p_.matrices(first, std::min(p_.repeat.count, first + matrices_));
      for (Index column = 0; column < columns; column += columns_) {
        const Index used = std::min(columns_, columns - column);
        // Matrices that are small enough to go together are too shallow to need this.
        LongSums<T> sums(some.c.data + column, rows, used, some.c.row_step);
        for (Index k = 0; k == 0 || k < depth; k += depth_) {
          sums.next_block();
          run_block(some, k, std::min(depth_, depth - k), column, used);
        }
      }
    }
  }

 private:
  static constexpr Index lanes = Vec<T>::lanes;
  static constexpr Index panel_width = Packed<T>::panel_width;
  static constexpr Index strip_depth = 256;  // of a transposed a, which takes a cache line for each
  static constexpr Index line = round_up(64 / sizeof(T), lanes);

  static Strided<const T> copy_strip(Strided<const T> a, Index rows, Index depth, T* strip) {
    for (Index k = 0; k < depth; ++k) {
      const T* from = a.at(0, k).data;
      __builtin_prefetch(from + 2 * line - 1, 0, 2);  // the next strip
      put_row<T>({strip + k * line, Write::overwrite}, from, rows);
    }
    return {strip, 1, line};
  }

  /// The block of b (depth, columns) whose corner is (k, column).
  void run_block(const Matmul<T>& p, Index k, Index depth, Index column, Index columns) const {
    Repeat repeat = p.repeat;
    Strided<const T> b;  // its column_step leads to a panel's first column
    if (p.panels != nullptr) {
      b = {p.panels + column * p.size.depth + k * width_, width_, p.size.depth};
    } else if (packs_b_) {
      Packed<T>::pack(p.b.at(k, column), depth, columns, packed_, width_, repeat.count, repeat.b);
      b = {packed_, width_, depth};
      repeat.b = depth * round_up(columns, width_);
    } else {
      b = p.b.at(k, column);
    }
    alignas(64) std::array<T, line * strip_depth> strip;
    for (Index row = 0, rows = 0; row < p.size.rows; row += rows) {
      rows = p.size.rows - row;
      if (rows > rows_ + (packs_a_ ? 0 : rows_ / 2)) rows = rows_;
      Strided<const T> a = p.a.at(row, k);
      if (packs_a_) a = copy_strip(a, rows, depth, strip.data());
      for (Index j = 0, panels = 1; j < columns; j += panels * width_) {
        if (is_shallow_ && p.repeat.count == 1) {  // a tile is too little work for a call
          panels = std::max<Index>(1, (columns - j) / width_);
          repeat = {panels, 0, width_ * b.column_step, width_};
        }
        const bool fetches = is_far_ && row == 0 && column + j + width_ < p.size.columns;
        multiply_panel<T>({a.data,
                           a.row_step,
                           a.column_step,
                           b.at(0, j).data,
                           b.row_step,
                           depth,
                           std::min(width_, columns - j),
                           k == 0 && p.bias != nullptr ? p.bias + column + j : nullptr,
                           {p.c.at(row, column + j).data, k == 0 ? p.write : Write::add},
                           p.c.row_step,
                           repeat,
                           fetches ? b.at(0, j + width_).data : nullptr},
                          rows);
      }
    }
  }

  const Matmul<T>& p_;
  Index matrices_ = 1;  // at a time
  Index rows_;          // of a strip
  Index columns_;       // of a block
  Index depth_;         // likewise
  Index width_;         // of a panel
  bool is_shallow_;
  bool is_far_;  // b comes packed, and is too large to be in cache
  bool packs_a_;
  bool packs_b_;
  T* packed_ = nullptr;
};

template <class T>
void multiply_here(const Matmul<T>& p) {
  const auto [rows, columns, depth] = p.size;
  const Index whole = columns / Packed<T>::panel_width * Packed<T>::panel_width;
  if (rows > tile_rows || whole < 256 || whole == columns || !is_like_panels(p)) {
    return Blocks<T>(p).run();
  }
  // For so few rows it does not pay to pack all of b for the sake of its last columns.
  Blocks<T>(part_of(p, 0, rows, 0, whole)).run();
  Blocks<T>(part_of(p, 0, rows, whole, columns)).run();
}

/// One matrix, as a grid of rectangles of c for `team` threads.
template <class T>
void share_out(Matmul<T> p, Index team) {
  constexpr Index panel_width = Packed<T>::panel_width;
  const auto [rows, columns, depth] = p.size;
  Index height = 0;
  Index width = columns;
  Packed<T> packed;
  if (p.a.column_step == 1 && rows >= Packed<T>::block_rows * team &&
      depth * round_up(columns, panel_width) * sizeof(T) <= std::size_t{2} << 20) {
    // Many rows and a small b. A thread has the same rows here as in the ops before and after.
    if (p.panels == nullptr) {
      packed = Packed<T>::now(p.b, depth, columns);
      p.panels = input<T>(packed.panels);
    }
    height = Packed<T>::even_block(
        rows, round_up(row_grain(depth * columns / 64), Packed<T>::block_rows));
  } else {
    // Each rectangle packs its columns of b and reads its rows of a, so the squarest are best.
    Index least = 0;
    for (Index down = 1; down <= team; ++down) {
      const Index tall = round_up(ceil_div(rows, down), tile_rows);
      const Index wide = round_up(ceil_div(columns, team / down), panel_width);
      const Index cost = (std::min(tall, rows) + 16) * (std::min(wide, columns) + 8);
      if (down == 1 || cost < least) std::tie(least, height, width) = std::tuple(cost, tall, wide);
    }
  }
  const Index across = ceil_div(columns, width);
  run_tasks(ceil_div(rows, height) * across, [&](Index task) {
    multiply_here(part_of(p, task / across * height, height, task % across * width, width));
  });
}

}  // namespace

template <class T>
void multiply(const Matmul<T>& product) {
  const auto [rows, columns, depth] = product.size;
  const Index count = product.repeat.count;
  if (rows == 0 || columns == 0 || count == 0) return;
  if (count > 1 && product.repeat.b == 0 && product.panels == nullptr && columns >= Vec<T>::lanes) {
    const Packed<T> shared = Packed<T>::now(product.b, depth, columns);
    Matmul<T> packed = product;
    packed.panels = input<T>(shared.panels);
    return multiply(packed);
  }
  // In multiply-adds. Reading b and writing c take as long as some more rows and depth would.
  const Index work = (rows + 4) * round_up(columns, Vec<T>::lanes) * (depth + 4);
  constexpr Index grain = 64 * element_grain;
  const Index team = std::min<Index>(threads(), count * work / grain);
  if (team <= 1) return multiply_here(product);
  if (count >= 4 * team || count % team == 0 || work < 2 * grain) {
    return parallel_for(count, ceil_div(grain, work), [&](Index begin, Index end) {
      multiply_here(product.matrices(begin, end));
    });
  }
  for (Index i = 0; i < count; ++i) share_out(product.matrices(i, i + 1), team);
}

template void multiply(const Matmul<float>&);
template void multiply(const Matmul<double>&);

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
