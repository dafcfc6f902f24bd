// The forward pass takes a block of rows through seq2col, the product and the maximum while it is
// in cache. The weights are packed piece by piece, so that the maximum is between whole vectors.

#include "kernels/window_maxout.hpp"

#include "autodiff/core/runtime.hpp"
#include "core/int8_weights.hpp"
#include "core/weight_cache.hpp"
#include "kernels/pieces.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/window_maxout.cpp"
#include <hwy/foreach_target.h>

#include "cpu/packed-inl.hpp"
#include "cpu/sequences.hpp"
#include "cpu/winners-inl.hpp"
#include "cpu/winograd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

// Column piece * outputs + o of the packed matrix is W[o, piece].
template <class T>
auto fill_by_piece(const WindowMaxout& layer) {
  return [&layer](Index first, Index used, T* panel) {
    const auto column = [&](Index i) {
      const Index o = (first + i) % layer.outputs();
      const Index piece = (first + i) / layer.outputs();
      return input<T>(layer.weight) + (o * layer.pieces() + piece) * layer.depth();
    };
    Packed<T>::put_columns(column, used, layer.depth(), panel);
  };
}

template <class T>
Tensor bias_by_piece(const Tensor& bias) {
  static char key;
  return cached(bias, &key, [&] {
    const Index outputs = bias.shape(0);
    const Index pieces = bias.shape(1);
    Tensor transposed = empty({pieces, outputs}, dtype_of<T>);
    T* to = output<T>(transposed);
    for (Index i = 0; i < bias.size(); ++i) {
      to[i % pieces * outputs + i / pieces] = input<T>(bias)[i];
    }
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
class LayerForward {
 public:
  LayerForward(const WindowMaxout& layer, const Tensor& bias, MaxoutResult& result)
      : layer_(layer),
        columns_(layer.pieces() * layer.outputs()),
        bias_(bias_by_piece<T>(bias)),
        y_(output<T>(result.y)),
        which_(result.which.defined() ? output<std::int32_t>(result.which) : nullptr) {}

  void run() const {
    // A quantized weight's results must not depend on the batch, as the choice of Winograd's does.
    const bool is_quantized = which_ == nullptr && int8::scales_of(layer_.weight).defined();
    if (!is_quantized) {
      if (const auto groups = plan_groups(layer_); !groups.empty()) return run_winograd(groups);
    }
    Packed<T> weights =
        is_quantized ? Packed<T>::in_int8(layer_.weight, layer_.pieces()) : Packed<T>{};
    if (!weights.panels.defined()) weights = direct_weights();
    parallel_for(layer_.rows(), Packed<T>::even_block(layer_.rows()), [&](Index begin, Index end) {
      run_directly(weights, {begin, end});
    });
  }

 private:
  [[nodiscard]] Packed<T> direct_weights() const {
    static char key;
    return Packed<T>::from_panels(layer_.weight, &key, layer_.depth(), columns_,
                                  fill_by_piece<T>(layer_));
  }

  void run_winograd(Groups groups) const {
    static char key;
    const Winograd<T> winograd(layer_.weight, &key, layer_.width(), columns_,
                               fill_by_piece<T>(layer_));
    const auto deliver = [&](RowRange rows, const T* scores) {
      scores != nullptr ? keep_best(rows, scores) : run_directly(direct_weights(), rows);
    };
    for_blocks(groups, [&](Groups block) {
      winograd.convolve(input<T>(layer_.x), block, input<T>(bias_), deliver);
    });
  }

  void run_directly(const Packed<T>& weights, RowRange rows) const {
    const Index height = rows.size();
    const T* columns = input<T>(layer_.x) + rows.begin * layer_.width();
    Tensor windows;
    if (layer_.window > 0) {
      windows = empty({height, layer_.depth()}, dtype_of<T>);
      gather_windows(input<T>(layer_.x), layer_.width(), layer_.window, layer_.layout, rows,
                     output<T>(windows));
      columns = input<T>(windows);
    }
    Tensor scores = empty({height, columns_}, dtype_of<T>);
    weights.multiply(columns, layer_.depth(), height, input<T>(bias_), Sink<T>(overwrite(scores)),
                     columns_);
    keep_best(rows, input<T>(scores));
  }

  void keep_best(RowRange rows, const T* scores) const {
    const Index outputs = layer_.outputs();
    const Index pieces = layer_.pieces();
    for (Index row = rows.begin; row < rows.end; ++row, scores += columns_) {
      best_of_row(scores, outputs, pieces, y_ + row * outputs,
                  which_ != nullptr ? which_ + row * outputs : nullptr);
    }
  }

  const WindowMaxout& layer_;
  Index columns_;
  Tensor bias_;
  T* y_;
  std::int32_t* which_;
};

// Each thread starts with a share of the outputs for dW. Every share copies all of x, so there are
// no more. Tiles of dx follow in the same loop, and a thread that is ahead takes over the others'.
template <class T>
void backprop_winners(const WindowMaxout& layer, Winners<T> winners, Sink<T> dx, Sink<T> dweight,
                      Sink<T> dbias) {
  const Index rows = layer.rows();
  const Index outputs = layer.outputs();
  const Index team = threads();
  const Index share = std::max<Index>(4, ceil_div(outputs, team));
  const Index tiles_each = dx ? ceil_div(rows, team * max_tile_rows) : 0;
  const Index height = std::max<Index>(32, ceil_div(rows, team * std::max<Index>(1, tiles_each)));
  run_tasks(team * (1 + tiles_each), [&](Index task) {
    const Index thread = task / (1 + tiles_each);
    const Index turn = task % (1 + tiles_each);
    if (const Index first = thread * share; turn == 0 && first < outputs && (dweight || dbias)) {
      winners_weight_gradient(layer, winners, first, std::min(share, outputs - first), dweight,
                              dbias);
    }
    if (const Index first = (thread * tiles_each + turn - 1) * height; turn > 0 && first < rows) {
      winners_input_gradient(layer, winners, {first, std::min(rows, first + height)}, dx);
    }
  });
}

struct HostWindowMaxout final : WindowMaxoutKernels {
  void forward(const WindowMaxout& layer, const Tensor& bias, MaxoutResult& result) const override {
    with_real_type(bias.dtype(), [&]<class T>(T) { LayerForward<T>(layer, bias, result).run(); });
  }

  void backprop(const WindowMaxout& layer, const Tensor& dy, const Tensor& which, Into dx,
                Into dweight, Into dbias) const override {
    parallel_for(layer.rows(), row_grain(layer.outputs()), [&](Index begin, Index end) HWY_FLATTEN {
      check_piece_range(which.rows(begin, end), layer.pieces());
    });
    with_real_type(dy.dtype(), [&]<class T>(T) {
      const Winners<T> winners{input<T>(dy), input<std::int32_t>(which)};
      backprop_winners(layer, winners, Sink<T>(dx), Sink<T>(dweight), Sink<T>(dbias));
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(WindowMaxoutKernels, HostWindowMaxout)
