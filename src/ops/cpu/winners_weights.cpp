// dW and db of a maxout layer (see winners-inl.hpp). A tile of up to 64 rows of x stays in cache
// while every weight row picks the rows that it won, which are the set bits of one word.

#include <bit>

#include "autodiff/core/create.hpp"
#include "autodiff/core/runtime.hpp"
#include "ops/cpu/sequences.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/winners_weights.cpp"
#include <hwy/foreach_target.h>

#include "ops/cpu/winners-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

template <class T>
struct WonRows {
  const T* tile;             // one slice of each row of x
  const std::uint64_t* won;  // for each weight row, a bit for each row of the tile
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
      sum.load(sums);
      for (std::uint64_t bits = *won; bits != 0; bits &= bits - 1) {
        const Index row = std::countr_zero(bits);
        sum.add(dy[row], rows.tile + row * Sum::width);
      }
      sum.store(sums);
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
        tile_(empty({64, slices_.width}, dtype_of<T>)) {}

  void add_rows(const T* dy, const std::int32_t* which) {
    const Index height = slices_.count > 0 ? std::min<Index>(64, slices_.cached_rows()) : 64;
    for (Index first = 0; first < layer_.rows(); first += height) {
      const RowRange rows{first, std::min(layer_.rows(), first + height)};
      sort_by_winner(dy, which, rows);
      add_tile(rows);
    }
  }

  void deliver(Sink<T> dweight, Sink<T> dbias) const {
    const Index first_row = first_output_ * layer_.pieces();
    if (dbias) put_row(dbias + first_row, input<T>(bias_sums_), weight_rows_);
    const T* sums = input<T>(sums_);
    for (Index table = 0; table < slices_.count * layer_.span(); ++table) {
      const Index slice = table / layer_.span();
      const Index column = table % layer_.span() * layer_.width() + slice * slices_.width;
      for (Index row = first_row; row < first_row + weight_rows_; ++row, sums += slices_.width) {
        put_row(dweight + (row * layer_.depth() + column), sums, slices_.used(slice));
      }
    }
  }

 private:
  void sort_by_winner(const T* dy, const std::int32_t* which, RowRange rows) {
    won_.fill(0);
    auto* HWY_RESTRICT won = output<std::uint64_t>(won_);
    T* HWY_RESTRICT bias_sums = output<T>(bias_sums_);
    T* HWY_RESTRICT transposed = output<T>(dy_);
    const Index pieces = layer_.pieces();
    const Index outputs = outputs_;
    for (Index i = 0; i < rows.end - rows.begin; ++i) {
      const Index start = (rows.begin + i) * layer_.outputs() + first_output_;
      for (Index o = 0; o < outputs; ++o) {
        const Index winner = o * pieces + which[start + o];
        won[winner] |= std::uint64_t{1} << i;
        bias_sums[winner] += dy[start + o];
        transposed[64 * o + i] = dy[start + o];
      }
    }
  }

  void add_tile(RowRange rows) {
    T* tile = output<T>(tile_);
    T* sums = output<T>(sums_);
    const WonRows<T> won{tile, input<std::uint64_t>(won_), input<T>(dy_), outputs_,
                         layer_.pieces()};
    const T* x = input<T>(layer_.x);
    for (Index slice = 0; slice < slices_.count; ++slice) {
      for (Index k = 0; k < layer_.span(); ++k, sums += weight_rows_ * slices_.width) {
        SequenceCursor cursor(layer_.layout, rows.begin);
        for (Index row = rows.begin; row < rows.end; ++row) {
          const Index source = row - layer_.window + k;
          const bool inside = cursor.sequence_of(row).contains(source);
          slices_.copy(inside ? x + source * slices_.total : nullptr, slice,
                       tile + (row - rows.begin) * slices_.width);
        }
        with_constant<Slices<T>::max_vectors>(slices_.vectors, [&](auto vectors) {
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
void winners_weight_gradient(const WindowMaxout& layer, const T* dy, const std::int32_t* which,
                             Sink<T> dweight, Sink<T> dbias) {
  // A weight's sum runs over the rows in order whoever computes it, so each thread takes a share of
  // the outputs. Every share copies all of x, so there are no more shares than threads.
  const Index share = std::max<Index>(4, ceil_div(layer.outputs(), threads()));
  parallel_for(layer.outputs(), share, [&](Index begin, Index end) {
    WeightGradient<T> gradient(layer, begin, end - begin, static_cast<bool>(dweight));
    gradient.add_rows(dy, which);
    gradient.deliver(dweight, dbias);
  });
}

template void winners_weight_gradient(const WindowMaxout&, const float*, const std::int32_t*,
                                      Sink<float>, Sink<float>);
template void winners_weight_gradient(const WindowMaxout&, const double*, const std::int32_t*,
                                      Sink<double>, Sink<double>);

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
