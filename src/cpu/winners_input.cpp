// dx of a maxout layer (see winners-inl.hpp). The weight rows of a few outputs stay in cache while
// a tile of rows picks from them. Each thread copies those rows for itself, which costs little more
// than bringing them into its cache.

#include <bit>

#include "autodiff/core/create.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/winners_input.cpp"
#include <hwy/foreach_target.h>

#include "cpu/winners-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

/// What one block of outputs adds to a tile's sums, through one place in the window.
template <class T>
struct Picks {
  const T* table;  // the block's weight rows
  Index outputs;
  Index pieces;
  int piece_bits;
  const T* dy;  // at the block's first output, in row 0
  Index dy_stride;
  const std::uint64_t* words;  // from row `first_word` on, the block's winners side by side
  Index first_word;
  Index first_reader;                   // the row of dy for the first row of sums,
  std::span<const RowRange> sequences;  // which counts only within that row's sequence
};

// Loads are what limits this loop, so the winners come out of a register.
template <class T, int Vectors>
HWY_NOINLINE void add_picks(const Picks<T> picks, T* sums) {
  using Sum = SliceSum<T, Vectors>;
  const std::uint64_t mask = (std::uint64_t{1} << picks.piece_bits) - 1;
  Index reader = picks.first_reader;
  for (const RowRange sequence : picks.sequences) {
    if (sequence.contains(reader)) {
      const T* dy = picks.dy + reader * picks.dy_stride;
      std::uint64_t word = picks.words[reader - picks.first_word];
      const T* rows = picks.table;
      Sum sum;
      for (Index o = 0; o < picks.outputs; ++o, rows += picks.pieces * Sum::width) {
        sum.add(dy[o], rows + (word & mask) * Sum::width);
        word >>= picks.piece_bits;
      }
      sum.add_to(sums);
    }
    ++reader;
    sums += Sum::width;
  }
}

template <class T>
class TileGradient {
 public:
  TileGradient(const WindowMaxout& layer, Winners<T> winners, RowRange rows)
      : layer_(layer),
        dy_(winners.dy),
        slices_(layer.width()),
        rows_(rows),
        readers_{std::max<Index>(0, rows.begin - layer.window),
                 std::min(layer.rows(), rows.end + layer.window)},
        piece_bits_(64 - std::countl_zero<std::uint64_t>((layer.pieces() - 1) | 1)),
        block_(std::clamp<Index>(3 * slices_.cached_rows() / (4 * layer.pieces()), 1,
                                 64 / piece_bits_)),
        words_(empty({ceil_div(layer.outputs(), block_), readers_.size()}, DType::u64)),
        table_(empty({block_ * layer.pieces(), slices_.width}, dtype_of<T>)),
        sums_(empty({rows.size(), slices_.width}, dtype_of<T>)) {
    SequenceCursor cursor(layer.layout, rows.begin);
    for (Index i = 0; i < rows.size(); ++i) sequences_[i] = cursor.sequence_of(rows.begin + i);
    pack_winners(winners.which);
  }

  void deliver(Sink<T> dx) {
    T* sums = output<T>(sums_);
    for (Index slice = 0; slice < slices_.count; ++slice) {
      std::fill_n(sums, sums_.size(), T{0});
      for (Index first = 0; first < layer_.outputs(); first += block_) {
        for (Index k = 0; k < layer_.span(); ++k) add_block(slice, first, k);
      }
      for (Index i = 0; i < rows_.size(); ++i) {
        put_row(dx + ((rows_.begin + i) * layer_.width() + slice * slices_.width),
                sums + i * slices_.width, slices_.used(slice));
      }
    }
  }

 private:
  void pack_winners(const std::int32_t* which) {
    const Index outputs = layer_.outputs();
    const Index block = block_;
    std::array<std::uint64_t, 64> shifts{};
    for (Index o = 0; o < block; ++o) shifts[o] = o * piece_bits_;
    auto* words = output<std::uint64_t>(words_);
    for (Index row = readers_.begin; row < readers_.end; ++row, ++words) {
      std::uint64_t* to = words;
      for (Index first = 0; first < outputs; first += block, to += readers_.size()) {
        const std::int32_t* pieces = which + row * outputs + first;
        std::uint64_t word = 0;
        for (Index o = 0, count = std::min(block, outputs - first); o < count; ++o) {
          word |= static_cast<std::uint64_t>(pieces[o]) << shifts[o];
        }
        *to = word;
      }
    }
  }

  void add_block(Index slice, Index first, Index k) {
    const Index outputs = std::min(block_, layer_.outputs() - first);
    const Index pieces = layer_.pieces();
    const Index depth = layer_.depth();
    const Slices<T> slices = slices_;
    const T* weights = input<T>(layer_.weight) + first * pieces * depth + k * layer_.width();
    T* table = output<T>(table_);
    for (Index row = 0; row < outputs * pieces; ++row) {
      slices.copy(weights + row * depth, slice, table + row * slices.width);
    }
    const Picks<T> picks{table,
                         outputs,
                         pieces,
                         piece_bits_,
                         dy_ + first,
                         layer_.outputs(),
                         input<std::uint64_t>(words_) + first / block_ * readers_.size(),
                         readers_.begin,
                         rows_.begin + layer_.window - k,
                         std::span(sequences_).first(rows_.size())};
    with_constant<Slices<T>::max_vectors>(slices.vectors, [&](auto vectors) {
      add_picks<T, decltype(vectors)::value>(picks, output<T>(sums_));
    });
  }

  const WindowMaxout& layer_;
  const T* dy_;
  Slices<T> slices_;
  RowRange rows_;
  RowRange readers_;  // the rows whose windows reach these
  int piece_bits_;
  Index block_;  // outputs
  Tensor words_;
  Tensor table_;
  Tensor sums_;
  std::array<RowRange, max_tile_rows> sequences_;
};

}  // namespace

template <class T>
void winners_input_gradient(const WindowMaxout& layer, Winners<T> winners, RowRange rows,
                            Sink<T> dx) {
  if (layer.width() > 0) TileGradient<T>(layer, winners, rows).deliver(dx);
}

template void winners_input_gradient(const WindowMaxout&, Winners<float>, RowRange, Sink<float>);
template void winners_input_gradient(const WindowMaxout&, Winners<double>, RowRange, Sink<double>);

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
