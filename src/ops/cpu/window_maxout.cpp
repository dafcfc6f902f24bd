// The forward pass takes a block of rows through seq2col, the product and the maximum while it is
// in cache. The weights are packed piece by piece, so that the maximum is between whole vectors.

#include "ops/kernels/window_maxout.hpp"

#include "core/derived.hpp"
#include "ops/pieces.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/window_maxout.cpp"
#include <hwy/foreach_target.h>

#include "ops/cpu/packed-inl.hpp"
#include "ops/cpu/sequences.hpp"
#include "ops/cpu/winners-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

// Column piece * outputs + o of the packed matrix is W[o, piece].
template <class T>
Packed<T> pack_by_piece(const WindowMaxout& layer) {
  static char key;
  const Index columns = layer.pieces() * layer.outputs();
  return Packed<T>::from_columns(layer.weight, &key, layer.depth(), columns, [&](Index column) {
    return column % layer.outputs() * layer.pieces() + column / layer.outputs();
  });
}

template <class T>
Tensor bias_by_piece(const Tensor& bias) {
  static char key;
  return derived(bias, &key, [&] {
    const Index outputs = bias.shape(0);
    const Index pieces = bias.shape(1);
    Tensor transposed = empty({pieces, outputs}, dtype_of<T>);
    T* to = output<T>(transposed);
    for (Index i = 0; i < bias.size(); ++i)
      to[i % pieces * outputs + i / pieces] = input<T>(bias)[i];
    return transposed;
  });
}

template <class T>
HWY_INLINE void best_of_row(const T* scores, Index outputs, Index pieces, T* y,
                            std::int32_t* which) {
  for_lanes<T>(outputs, [&](auto at) {
    Vec<T> best = at.load(scores);
    Vec<T> winner;
    Vec<T> number;
    for (Index piece = 1; piece < pieces; ++piece) {
      const Vec<T> candidate = at.load(scores + piece * outputs);
      const auto wins = beats(candidate, best);
      number += 1;
      best = select(wins, candidate, best);
      winner = select(wins, number, winner);
    }
    at.store(y, best);
    if (which != nullptr) at.store_integers(which, winner);
  });
}

template <class T>
void forward_block(const WindowMaxout& layer, const Packed<T>& weights, const T* bias,
                   RowRange rows, T* y, std::int32_t* which) {
  const Index height = rows.end - rows.begin;
  const Index outputs = layer.outputs();
  const T* columns = input<T>(layer.x) + rows.begin * layer.width();
  Tensor windows;
  if (layer.window > 0) {
    windows = empty({height, layer.depth()}, dtype_of<T>);
    gather_windows(input<T>(layer.x), layer.width(), layer.window, layer.layout, rows,
                   output<T>(windows));
    columns = input<T>(windows);
  }
  Tensor scores = empty({height, weights.columns}, dtype_of<T>);
  weights.multiply(columns, layer.depth(), height, bias, Sink<T>(overwrite(scores)),
                   weights.columns);
  for (Index row = rows.begin; row < rows.end; ++row) {
    best_of_row(input<T>(scores) + (row - rows.begin) * weights.columns, outputs, layer.pieces(),
                y + row * outputs, which != nullptr ? which + row * outputs : nullptr);
  }
}

struct HostWindowMaxout final : WindowMaxoutKernels {
  void forward(const WindowMaxout& layer, const Tensor& bias, MaxoutResult& result) const override {
    with_real_type(bias.dtype(), [&]<class T>(T) {
      const Packed<T> weights = pack_by_piece<T>(layer);
      const Tensor offsets = bias_by_piece<T>(bias);
      T* y = output<T>(result.y);
      auto* which = result.which.defined() ? output<std::int32_t>(result.which) : nullptr;
      parallel_for(layer.rows(), Packed<T>::block_rows, [&](Index begin, Index end) {
        forward_block(layer, weights, input<T>(offsets), {begin, end}, y, which);
      });
    });
  }

  void backprop(const WindowMaxout& layer, const Tensor& dy, const Tensor& which, Into dx,
                Into dweight, Into dbias) const override {
    check_piece_range(which, layer.pieces());
    with_real_type(dy.dtype(), [&]<class T>(T) {
      const auto* winners = input<std::int32_t>(which);
      if (dx) winners_input_gradient(layer, input<T>(dy), winners, Sink<T>(dx));
      if (dweight || dbias) {
        winners_weight_gradient(layer, input<T>(dy), winners, Sink<T>(dweight), Sink<T>(dbias));
      }
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(WindowMaxoutKernels, HostWindowMaxout)
