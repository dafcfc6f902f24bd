// A recurrent layer's forward pass (see sweep.hpp).

#include "kernels/recurrent.hpp"

#include <optional>

#include "autodiff/core/create.hpp"
#include "cpu/sweep.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/recurrent.cpp"
#include <hwy/foreach_target.h>

#include "cpu/cells-inl.hpp"
#include "cpu/projections-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

// In recurrent_backprop.cpp.
void backprop_cell_layer(const CellLayer& layer, const Tensor& reserve, const Tensor& dy,
                         const CellState<Tensor>& dfinal, const CellLayerGradients& into);

namespace {

template <class T>
class LayerForward {
 public:
  LayerForward(const CellLayer& layer, Tensor& y, CellState<Tensor>& final_state, Tensor& reserve)
      : layer_(layer),
        sizes_(layer),
        order_(layer.layout),
        y_(output<T>(y)),
        final_h_(output<T>(final_state.h)),
        final_c_(final_state.c.defined() ? output<T>(final_state.c) : nullptr),
        reserve_(reserve.defined() ? output<T>(reserve) : nullptr) {
    // A second pass over the weights is worth its cost only for a large enough batch.
    if (sizes_.rows >= 128) repeats_ = RepeatedRows(layer.x);
    const bool is_inference = !reserve.defined();
    for (Index d = 0; d < sizes_.directions; ++d) {
      const CellWeights<Tensor>& weights = layer.directions[d];
      inputs_[d].emplace(layer.x, repeats_,
                         Packed<T>::transpose_of(weights.weight_ih, is_inference),
                         data_or_null(weights.bias_ih));
      hidden_weights_[d] = Packed<T>::transpose_of(weights.weight_hh, is_inference);
    }
  }

  void run() const {
    for_each_sweep(order_, sizes_, [&](Sweep sweep) {
      with_cell(layer_.cell, [&](auto cell) { this->run_sweep(cell, sweep); });
    });
  }

 private:
  static const T* data_or_null(const Tensor& bias) {
    return bias.defined() ? input<T>(bias) : nullptr;
  }

  [[nodiscard]] Index count_at(Sweep sweep, Index step) const {
    return std::min(sweep.end, order_.running(step)) - sweep.begin;
  }

  /// The rows of the batch that a sweep takes at a step.
  [[nodiscard]] std::span<const std::int32_t> rows_at(Sweep sweep, Index step) const {
    return order_.batch_rows(sweep.direction == 1)
        .subspan(order_.start(step) + sweep.begin, count_at(sweep, step));
  }

  void project_state(Sweep sweep, Index step, const T* h, Sink<T> v) const {
    const T* bias = data_or_null(layer_.directions[sweep.direction].bias_hh);
    const Index count = count_at(sweep, step);
    if (step > 0 || layer_.initial.h.defined() || bias == nullptr) {
      return hidden_weights_[sweep.direction].multiply(h, sizes_.hidden, count, bias, v,
                                                       sizes_.gates);
    }
    for (Index i = 0; i < count; ++i) put_row(v + i * sizes_.gates, bias, sizes_.gates);
  }

  template <class CellMaths>
  void run_sweep(CellMaths /*cell*/, Sweep sweep) const {
    const Index hidden = sizes_.hidden;
    const Index gates = sizes_.gates;
    const Index size = sweep.end - sweep.begin;
    const Index steps = order_.length(sweep.begin);
    ProjectionQueue<T> queue(*inputs_[sweep.direction], size);
    Tensor hidden_projections = empty({size, gates}, dtype_of<T>);
    Tensor state = empty({2, size, hidden}, dtype_of<T>);
    T* const v = output<T>(hidden_projections);
    T* const h = output<T>(state);
    T* const c = h + size * hidden;
    load_state(layer_.initial.h, order_, sweep, hidden, h);
    load_state(layer_.initial.c, order_, sweep, hidden, c);

    for (Index step = 0, queued = 0; step < steps; ++step) {
      if (step == queued) {
        queue.clear();
        while (queued < steps && !queue.full()) queue.add(rows_at(sweep, queued++));
        queue.project();
      }
      project_state(sweep, step, h, {v, Write::overwrite});
      const auto rows = rows_at(sweep, step);
      for (Index i = 0; i < std::ssize(rows); ++i) {
        T* y = y_ + (rows[i] * sizes_.directions + sweep.direction) * hidden;
        prefetch(y, hidden);
        run_row<CellMaths>({hidden, queue.take(rows[i]), v + i * gates, nullptr, h + i * hidden,
                            c + i * hidden, nullptr},
                           sweep.direction, order_.start(step) + sweep.begin + i);
        put_row<T>({y, Write::overwrite}, h + i * hidden, hidden);
      }
    }
    store_state(h, sweep, final_h_);
    if (final_c_ != nullptr) store_state(c, sweep, final_c_);
  }

  template <class CellMaths>
  HWY_INLINE void run_row(ForwardRow<T> cell_row, Index direction, Index row) const {
    if (reserve_ != nullptr) {
      const Reserve<T> reserve(reserve_, sizes_, direction);
      put_row<T>({reserve.h + row * sizes_.hidden, Write::overwrite}, cell_row.h, sizes_.hidden);
      cell_row.gates = reserve.gates + row * sizes_.gates;
      cell_row.kept = reserve.kept + row * sizes_.kept;
    }
    CellMaths::forward(cell_row);
  }

  void store_state(const T* by_rank, Sweep sweep, T* state) const {
    for (Index rank = sweep.begin; rank < sweep.end; ++rank, by_rank += sizes_.hidden) {
      const Index row = sweep.direction * order_.count() + order_.sequence(rank);
      std::copy_n(by_rank, sizes_.hidden, state + row * sizes_.hidden);
    }
  }

  const CellLayer& layer_;
  SweepSizes sizes_;
  TimeMajor order_;
  RepeatedRows repeats_;
  std::array<std::optional<Projections<T>>, 2> inputs_;
  std::array<Packed<T>, 2> hidden_weights_;
  T* y_;
  T* final_h_;
  T* final_c_;
  T* reserve_;
};

struct HostRecurrent final : RecurrentKernels {
  void forward(const CellLayer& layer, Tensor& y, CellState<Tensor>& final_state,
               Tensor& reserve) const override {
    with_real_type(y.dtype(),
                   [&]<class T>(T) { LayerForward<T>(layer, y, final_state, reserve).run(); });
  }

  void backprop(const CellLayer& layer, const Tensor& reserve, const Tensor& dy,
                const CellState<Tensor>& dfinal, const CellLayerGradients& into) const override {
    backprop_cell_layer(layer, reserve, dy, dfinal, into);
  }

  [[nodiscard]] Index reserve_size(const CellLayer& layer) const override {
    const SweepSizes sizes(layer);
    return Shape{sizes.directions, sizes.rows, sizes.gates + sizes.hidden + sizes.kept}.size();
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(RecurrentKernels, HostRecurrent)
