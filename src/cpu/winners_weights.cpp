// dW and db of a maxout layer (see winners-inl.hpp). A tile of up to 64 rows of x stays in cache
// while every weight row picks the rows that it won, which are the set bits of one word.

#include <bit>

#include "autodiff/core/create.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/winners_weights.cpp"
#include <hwy/foreach_target.h>

#include "cpu/long_sums.hpp"
#include "cpu/transpose-inl.hpp"
#include "cpu/winners-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

template <class T>
struct WonRows {
  const T* tile;             // one slice of each row of x
  const std::uint64_t* won;  // for each weight row, a bit for each row of the tile
  std::uint64_t inside;      // the rows that have a neighbour at this place in their window
  const T* dy;               // transposed: 64 rows for each output
  Index outputs;
  Index pieces;
};

template <class T, int Vectors>
HWY_NOINLINE void add_won_rows(const WonRows<T> rows, T* sums) {
  using Sum = SliceSum<T, Vectors>;
  const std::uint64_t* won = rows.won;
  for (const T* dy = rows.dy; dy != rows.dy + 64 * rows.outputs; dy += 64) {
    for (Index piece = 0; piece < rows.pieces; ++piece, ++won, sums += Sum::width) {
      Sum sum;
      for (std::uint64_t bits = *won & rows.inside; bits != 0; bits &= bits - 1) {
        const Index row = std::countr_zero(bits);
        sum.add(dy[row], rows.tile + row * Sum::width);
      }
      sum.add_to(sums);
    }
  }
}

/// The gradient of a range of outputs' weights, gathered tile by tile.
template <class T>
class WeightGradient {
 public:
  WeightGradient(const WindowMaxout& layer, Index first_output, Index outputs, bool with_weights)
      : layer_(layer),
        slices_(with_weights ? layer.width() : 0),
        first_output_(first_output),
        outputs_(outputs),
        weight_rows_(outputs * layer.pieces()),
        sums_(zeros({slices_.count, layer.span(), weight_rows_, slices_.width}, dtype_of<T>)),
        bias_sums_(zeros({weight_rows_}, dtype_of<T>)),
        won_(empty({weight_rows_}, DType::u64)),
        dy_(empty({outputs, 64}, dtype_of<T>)),
        tile_(empty({64 + layer.span(), slices_.width}, dtype_of<T>)) {}

  void add_rows(Winners<T> winners) {
    const Index height = slices_.count > 0 ? std::min<Index>(64, slices_.cached_rows()) : 64;
    LongSums<T> long_sums(output<T>(sums_), sums_.size());
    LongSums<T> long_bias_sums(output<T>(bias_sums_), weight_rows_);
    for (Index first = 0; first < layer_.rows(); first += height) {
      long_sums.next_block();
      long_bias_sums.next_block();
      const RowRange rows{first, std::min(layer_.rows(), first + height)};
      sort_by_winner(winners, rows);
      if (slices_.count > 0) add_tile(winners.dy, rows);
    }
  }

  void deliver(Sink<T> dweight, Sink<T> dbias) const {
    const Index first_row = first_output_ * layer_.pieces();
    if (dbias) put_row(dbias + first_row, input<T>(bias_sums_), weight_rows_);
    for (Index row = 0; row < weight_rows_; ++row) {
      for (Index table = 0; table < slices_.count * layer_.span(); ++table) {
        const Index slice = table / layer_.span();
        const Index column = table % layer_.span() * layer_.width() + slice * slices_.width;
        put_row(dweight + ((first_row + row) * layer_.depth() + column),
                input<T>(sums_) + (table * weight_rows_ + row) * slices_.width,
                slices_.used(slice));
      }
    }
  }

 private:
  // With an output in each lane, each piece gathers the rows that it won, and their dy. The rows
  // are the digits of a binary number, 16 at a time so that a float holds it exactly.
  void sort_by_winner(Winners<T> winners, RowRange rows) {
    won_.fill(0);
    auto* won = output<std::uint64_t>(won_);
    T* bias_sums = output<T>(bias_sums_);
    const Index pieces = layer_.pieces();
    const Index stride = layer_.outputs();
    for (Index first = 0; first < rows.size(); first += 16) {
      const Index begin = (rows.begin + first) * stride + first_output_;
      const Index end = begin + std::min<Index>(16, rows.size() - first) * stride;
      for_lanes<T>(outputs_, [&](auto at) {
        for (Index piece = 0; piece < pieces; ++piece) {
          Vec<T> number;
          Vec<T> sum;
          Vec<T> digit = 1;
          for (Index i = begin; i < end; i += stride, digit += digit) {
            const auto wins = equal(winners.pieces(at, i), piece);
            number += select(wins, digit, Vec<T>());
            sum += select(wins, at.load(winners.dy + i), Vec<T>());
          }
          std::array<T, Vec<T>::lanes> numbers;
          std::array<T, Vec<T>::lanes> sums;
          number.store(numbers.data());
          sum.store(sums.data());
          for (Index lane = 0; lane < at.count; ++lane) {
            const Index row = (at.index + lane) * pieces + piece;
            won[row] |= static_cast<std::uint64_t>(static_cast<Index>(numbers[lane])) << first;
            bias_sums[row] += sums[lane];
          }
        }
      });
    }
  }

  [[nodiscard]] std::uint64_t rows_with_neighbour(RowRange rows, Index distance) const {
    SequenceCursor cursor(layer_.layout, rows.begin);
    std::uint64_t bits = 0;
    for (Index row = rows.begin; row < rows.end; ++row) {
      bits |= std::uint64_t{cursor.sequence_of(row).contains(row + distance)} << (row - rows.begin);
    }
    return bits;
  }

  void add_tile(const T* dy, RowRange rows) {
    const Index stride = layer_.outputs();
    transpose([&](Index i) { return dy + (rows.begin + i) * stride + first_output_; }, rows.size(),
              outputs_, output<T>(dy_), 64);
    const Slices<T> slices = slices_;
    const Index first = rows.begin - layer_.window;
    const Index last = std::min(layer_.rows(), rows.end + layer_.window);
    const T* x = input<T>(layer_.x);
    T* tile = output<T>(tile_);
    T* sums = output<T>(sums_);
    for (Index slice = 0; slice < slices.count; ++slice) {
      for (Index row = std::max<Index>(0, first); row < last; ++row) {
        slices.copy(x + row * slices.total, slice, tile + (row - first) * slices.width);
      }
      for (Index k = 0; k < layer_.span(); ++k, sums += weight_rows_ * slices.width) {
        const WonRows<T> won{tile + k * slices.width,
                             input<std::uint64_t>(won_),
                             rows_with_neighbour(rows, k - layer_.window),
                             input<T>(dy_),
                             outputs_,
                             layer_.pieces()};
        with_constant<Slices<T>::max_vectors>(slices.vectors, [&](auto vectors) {
          add_won_rows<T, decltype(vectors)::value>(won, sums);
        });
      }
    }
  }

  const WindowMaxout& layer_;
  Slices<T> slices_;
  Index first_output_;
  Index outputs_;
  Index weight_rows_;
  Tensor sums_;
  Tensor bias_sums_;
  Tensor won_;
  Tensor dy_;
  Tensor tile_;
};

}  // namespace

template <class T>
void winners_weight_gradient(const WindowMaxout& layer, Winners<T> winners, Index first,
                             Index count, Sink<T> dweight, Sink<T> dbias) {
  WeightGradient<T> gradient(layer, first, count, static_cast<bool>(dweight));
  gradient.add_rows(winners);
  gradient.deliver(dweight, dbias);
}

template void winners_weight_gradient(const WindowMaxout&, Winners<float>, Index, Index,
                                      Sink<float>, Sink<float>);
template void winners_weight_gradient(const WindowMaxout&, Winners<double>, Index, Index,
                                      Sink<double>, Sink<double>);

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
