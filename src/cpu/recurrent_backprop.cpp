// A recurrent layer's backward pass (see sweep.hpp): a sweep back through time that leaves du and
// dv for every row, and then the products that need no loop.

#include "autodiff/core/create.hpp"
#include "cpu/sweep.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/recurrent_backprop.cpp"
#include <hwy/foreach_target.h>

#include "cpu/cells-inl.hpp"
#include "cpu/column_sums-inl.hpp"
#include "cpu/packed-inl.hpp"
#include "cpu/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

template <class T>
class LayerBackprop {
 public:
  LayerBackprop(const CellLayer& layer, const Tensor& reserve)
      : layer_(layer),
        reserve_(input<T>(reserve)),
        sizes_(layer),
        order_(layer.layout),
        du_(empty({sizes_.directions, sizes_.rows, sizes_.gates}, dtype_of<T>)),
        dv_(layer.cell == Cell::gru ? empty_like(du_) : du_),
        dh_(empty({sizes_.directions, order_.count(), sizes_.hidden}, dtype_of<T>)),
        dc_(empty_like(dh_)) {}

  void sweep_back(const Tensor& dy, const CellState<Tensor>& dfinal) {
    const Tensor arriving =
        dy.defined() ? dy : zeros({sizes_.rows, sizes_.directions * sizes_.hidden}, dtype_of<T>);
    std::array<Packed<T>, 2> weights;
    for (Index d = 0; d < sizes_.directions; ++d) {
      weights[d] = Packed<T>::of(layer_.directions[d].weight_hh);
    }
    const Buffers all{output<T>(du_), output<T>(dv_), output<T>(dh_), output<T>(dc_)};
    for_each_sweep(order_, sizes_, [&](Sweep sweep) {
      const Index rows = sweep.direction * sizes_.rows * sizes_.gates;
      const Index states = (sweep.direction * order_.count() + sweep.begin) * sizes_.hidden;
      const Buffers own{all.du + rows, all.dv + rows, all.dh + states, all.dc + states};
      load_state(dfinal.h, order_, sweep, sizes_.hidden, own.dh);
      load_state(dfinal.c, order_, sweep, sizes_.hidden, own.dc);
      with_cell(layer_.cell, [&](auto cell) {
        this->run_sweep(cell, sweep, weights[sweep.direction], input<T>(arriving), own);
      });
    });
  }

  void deliver(const CellLayerGradients& into) const {
    deliver_state(dh_, into.initial.h);
    deliver_state(dc_, into.initial.c);
    Sink<T> dx(into.x);
    for (Index direction = 0; direction < sizes_.directions; ++direction, dx.add = true) {
      deliver_weights(direction, into.directions[direction]);
      if (dx) deliver_input(direction, dx);
    }
  }

 private:
  struct Buffers {
    T* du;
    T* dv;
    T* dh;
    T* dc;
  };

  template <class CellMaths>
  void run_sweep(CellMaths /*cell*/, Sweep sweep, const Packed<T>& weights, const T* dy,
                 Buffers own) const {
    const Index hidden = sizes_.hidden;
    const Index gates = sizes_.gates;
    const Reserve<const T> reserve(reserve_, sizes_, sweep.direction);
    const auto batch_rows = order_.batch_rows(sweep.direction == 1);
    for (Index step = order_.length(sweep.begin) - 1; step >= 0; --step) {
      const Index first = order_.start(step) + sweep.begin;
      const Index count = std::min(sweep.end, order_.running(step)) - sweep.begin;
      for (Index i = 0; i < count; ++i) {
        const Index row = first + i;
        CellMaths::backprop(BackwardRow<T>{
            hidden, reserve.gates + row * gates, reserve.h + row * hidden,
            reserve.kept + row * sizes_.kept,
            dy + (batch_rows[row] * sizes_.directions + sweep.direction) * hidden,
            own.dh + i * hidden, own.dc + i * hidden, own.du + row * gates, own.dv + row * gates});
      }
      if (step == 0 && !layer_.initial.h.defined()) break;
      weights.multiply(own.dv + first * gates, gates, count, nullptr, {own.dh, Write::add}, hidden);
    }
  }

  // A shared state sums its sequences' gradients, in order of rank.
  void deliver_state(const Tensor& by_rank, Into into) const {
    if (!into) return;
    const Sink<T> sink(into);
    const Index hidden = sizes_.hidden;
    for (Index direction = 0; direction < sizes_.directions; ++direction) {
      const T* rows = input<T>(by_rank) + direction * order_.count() * hidden;
      if (into.tensor->rank() == 2) {
        sum_columns(rows, order_.count(), hidden, hidden, sink + direction * hidden);
        continue;
      }
      for (Index rank = 0; rank < order_.count(); ++rank) {
        put_row(sink + state_offset(*into.tensor, direction, order_.sequence(rank)),
                rows + rank * hidden, hidden);
      }
    }
  }

  /// The rows of x, time-major.
  [[nodiscard]] Tensor inputs(Index direction) const {
    const auto batch_rows = order_.batch_rows(direction == 1);
    const Index width = sizes_.input;
    Tensor x = empty({sizes_.rows, width}, dtype_of<T>);
    const Sink<T> to(overwrite(x));
    parallel_for(sizes_.rows, row_grain(width), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        put_row(to + row * width, input<T>(layer_.x) + batch_rows[row] * width, width);
      }
    });
    return x;
  }

  void deliver_weights(Index direction, const CellWeights<Into>& into) const {
    const Index rows = sizes_.rows;
    const Index gates = sizes_.gates;
    const T* du = input<T>(du_) + direction * rows * gates;
    const T* dv = input<T>(dv_) + direction * rows * gates;
    const auto put_outer_products = [&](const T* left, const T* right, Index count, Into sums) {
      const Index width = sums.tensor->shape(1);
      multiply<T>({.size = {gates, width, count},
                   .a = {left, 1, gates},
                   .b = {right, width, 1},
                   .c = {output<T>(*sums.tensor), width, 1},
                   .write = sums.write});
    };
    if (into.weight_ih) put_outer_products(du, input<T>(inputs(direction)), rows, into.weight_ih);
    if (into.weight_hh) {
      const Index first = rows > 0 && !layer_.initial.h.defined() ? order_.running(0) : 0;
      const T* states = Reserve<const T>(reserve_, sizes_, direction).h;
      put_outer_products(dv + first * gates, states + first * sizes_.hidden, rows - first,
                         into.weight_hh);
    }
    if (!into.bias_ih && !into.bias_hh) return;
    Tensor sums = empty({gates}, dtype_of<T>);
    sum_columns(du, rows, gates, gates, Sink<T>(overwrite(sums)));
    if (into.bias_ih) put_row(Sink<T>(into.bias_ih), input<T>(sums), gates);
    if (dv != du) sum_columns(dv, rows, gates, gates, Sink<T>(overwrite(sums)));
    if (into.bias_hh) put_row(Sink<T>(into.bias_hh), input<T>(sums), gates);
  }

  void deliver_input(Index direction, Sink<T> dx) const {
    const Index width = sizes_.input;
    const T* du = input<T>(du_) + direction * sizes_.rows * sizes_.gates;
    const auto batch_rows = order_.batch_rows(direction == 1);
    const Packed<T> weights = Packed<T>::of(layer_.directions[direction].weight_ih);
    parallel_for(sizes_.rows, Packed<T>::even_block(sizes_.rows), [&](Index begin, Index end) {
      Tensor block = empty({end - begin, width}, dtype_of<T>);
      weights.multiply(du + begin * sizes_.gates, sizes_.gates, end - begin, nullptr,
                       Sink<T>(overwrite(block)), width);
      for (Index row = begin; row < end; ++row) {
        put_row(dx + batch_rows[row] * width, input<T>(block) + (row - begin) * width, width);
      }
    });
  }

  const CellLayer& layer_;
  const T* reserve_;
  SweepSizes sizes_;
  TimeMajor order_;
  Tensor du_;  // (Dir, rows, gates), time-major
  Tensor dv_;
  Tensor dh_;  // (Dir, B, H), by rank
  Tensor dc_;
};

}  // namespace

void backprop_cell_layer(const CellLayer& layer, const Tensor& reserve, const Tensor& dy,
                         const CellState<Tensor>& dfinal, const CellLayerGradients& into) {
  with_real_type(layer.x.dtype(), [&]<class T>(T) {
    LayerBackprop<T> backprop(layer, reserve);
    backprop.sweep_back(dy, dfinal);
    backprop.deliver(into);
  });
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
