// dx of a maxout layer (see winners-inl.hpp). The weight rows of a few outputs stay in cache while
// a tile of rows picks from them.

#include "autodiff/core/create.hpp"
#include "autodiff/core/runtime.hpp"
#include "ops/cpu/sequences.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/winners_input.cpp"
#include <hwy/foreach_target.h>

#include "ops/cpu/winners-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

constexpr Index max_tile_rows = 128;

// W as (slice, block k, output * piece, slice width): each table is contiguous and padded.
template <class T>
Tensor slice_weights(const WindowMaxout& layer, const Slices<T>& slices) {
  const Index weight_rows = layer.outputs() * layer.pieces();
  Tensor sliced = empty({slices.count, layer.span(), weight_rows, slices.width}, dtype_of<T>);
  T* tables = output<T>(sliced);
  parallel_for(weight_rows, row_grain(layer.depth()), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      for (Index table = 0; table < slices.count * layer.span(); ++table) {
        const T* block =
            input<T>(layer.weight) + row * layer.depth() + table % layer.span() * layer.width();
        slices.copy(block, table / layer.span(),
                    tables + (table * weight_rows + row) * slices.width);
      }
    }
  });
  return sliced;
}

template <class T>
struct Picks {
  const T* table;  // the weight rows of `outputs` outputs
  Index outputs;
  Index pieces;
  const T* dy;  // at the first of those outputs, in row 0
  const std::int32_t* which;
  std::span<const Index>
      readers;  // for each row of sums, where its dy row starts; negative if none
};

template <class T, int Vectors>
HWY_NOINLINE void add_picks(const Picks<T> picks, T* sums) {
  using Sum = SliceSum<T, Vectors>;
  for (const Index reader : picks.readers) {
    if (reader >= 0) {
      const T* dy = picks.dy + reader;
      const std::int32_t* which = picks.which + reader;
      const T* rows = picks.table;
      Sum sum;
      sum.load(sums);
      for (Index o = 0; o < picks.outputs; ++o, rows += picks.pieces * Sum::width) {
        sum.add(dy[o], rows + which[o] * Sum::width);
      }
      sum.store(sums);
    }
    sums += Sum::width;
  }
}

template <class T>
void tile_gradient(const WindowMaxout& layer, const Slices<T>& slices, const T* table, const T* dy,
                   const std::int32_t* which, RowRange rows, Sink<T> dx) {
  const Index height = rows.end - rows.begin;
  const Index outputs = layer.outputs();
  const Index pieces = layer.pieces();
  const Index block = std::max<Index>(1, 3 * slices.cached_rows() / (4 * pieces));
  Tensor scratch = empty({height, slices.width}, dtype_of<T>);
  T* sums = output<T>(scratch);
  std::array<Index, max_tile_rows> readers{};
  for (Index slice = 0; slice < slices.count; ++slice) {
    std::fill_n(sums, scratch.size(), T{0});
    for (Index k = 0; k < layer.span(); ++k, table += outputs * pieces * slices.width) {
      SequenceCursor cursor(layer.layout, rows.begin);
      for (Index row = rows.begin; row < rows.end; ++row) {
        const Index reader = row + layer.window - k;
        readers[row - rows.begin] =
            cursor.sequence_of(row).contains(reader) ? reader * outputs : -1;
      }
      for (Index first = 0; first < outputs; first += block) {
        const Picks<T> picks{table + first * pieces * slices.width,
                             std::min(block, outputs - first),
                             pieces,
                             dy + first,
                             which + first,
                             std::span(readers).first(height)};
        with_constant<Slices<T>::max_vectors>(slices.vectors, [&](auto vectors) {
          add_picks<T, decltype(vectors)::value>(picks, sums);
        });
      }
    }
    for (Index i = 0; i < height; ++i) {
      put_row(dx + ((rows.begin + i) * layer.width() + slice * slices.width),
              sums + i * slices.width, slices.used(slice));
    }
  }
}

}  // namespace

template <class T>
void winners_input_gradient(const WindowMaxout& layer, const T* dy, const std::int32_t* which,
                            Sink<T> dx) {
  if (layer.x.size() == 0) return;
  const Slices<T> slices(layer.width());
  const Tensor tables = slice_weights(layer, slices);
  // A row's sum does not depend on its tile, so the tiles may be cut to suit the threads.
  const Index tiles = round_up(ceil_div(layer.rows(), max_tile_rows), threads());
  parallel_for(layer.rows(), std::max<Index>(16, ceil_div(layer.rows(), tiles)),
               [&](Index begin, Index end) {
                 tile_gradient(layer, slices, input<T>(tables), dy, which, {begin, end}, dx);
               });
}

template void winners_input_gradient(const WindowMaxout&, const float*, const std::int32_t*,
                                     Sink<float>);
template void winners_input_gradient(const WindowMaxout&, const double*, const std::int32_t*,
                                     Sink<double>);

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
