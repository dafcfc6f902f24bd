// A recurrent layer's forward pass (see sweep.hpp).

#include "ops/kernels/recurrent.hpp"

#include "autodiff/core/create.hpp"
#include "ops/cpu/sweep.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/recurrent.cpp"
#include <hwy/foreach_target.h>

#include "ops/cpu/cells-inl.hpp"
#include "ops/cpu/packed-inl.hpp"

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
    for (Index d = 0; d < sizes_.directions; ++d) {
      input_weights_[d] = Packed<T>::transpose_of(layer.directions[d].weight_ih);
      hidden_weights_[d] = Packed<T>::transpose_of(layer.directions[d].weight_hh);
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

  // The input projections are made some steps ahead, in one product of about this many rows, so
  // that they are still in cache when their step comes, and inference needs no memory for the rest.
  static constexpr Index chunk_rows = 128;

  /// Fills u for the steps from `step` on, and returns the first step that it did not reach.
  Index project_inputs(Sweep sweep, Index step, T* x, T* u) const {
    const auto batch_rows = order_.batch_rows(sweep.direction == 1);
    Index rows = 0;
    for (; step < order_.length(sweep.begin) && rows < chunk_rows; ++step) {
      const Index count = count_at(sweep, step);
      gather_rows(input<T>(layer_.x), sizes_.input,
                  batch_rows.subspan(order_.start(step) + sweep.begin, count),
                  x + rows * sizes_.input);
      rows += count;
    }
    input_weights_[sweep.direction].multiply(
        x, sizes_.input, rows, data_or_null(layer_.directions[sweep.direction].bias_ih),
        {u, Write::overwrite}, sizes_.gates);
    return step;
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
    constexpr bool is_gru = std::is_same_v<CellMaths, GruCell>;
    const Index hidden = sizes_.hidden;
    const Index gates = sizes_.gates;
    const Index size = sweep.end - sweep.begin;
    const Index capacity = std::min(chunk_rows + size, sizes_.rows);
    Tensor inputs = empty({capacity, sizes_.input}, dtype_of<T>);
    Tensor projections = empty({capacity, gates}, dtype_of<T>);
    Tensor hidden_projections = empty({is_gru ? size : 0, gates}, dtype_of<T>);
    Tensor state = empty({2, size, hidden}, dtype_of<T>);
    T* const v = output<T>(hidden_projections);
    T* const h = output<T>(state);
    T* const c = h + size * hidden;
    load_state(layer_.initial.h, order_, sweep, hidden, h);
    load_state(layer_.initial.c, order_, sweep, hidden, c);

    const auto batch_rows = order_.batch_rows(sweep.direction == 1);
    T* u = nullptr;
    for (Index step = 0, projected = 0; step < order_.length(sweep.begin); ++step) {
      if (step == projected) {
        u = output<T>(projections);
        projected = project_inputs(sweep, step, output<T>(inputs), u);
      }
      const Index count = count_at(sweep, step);
      project_state(sweep, step, h, is_gru ? Sink<T>(v, Write::overwrite) : Sink<T>(u, Write::add));
      for (Index i = 0; i < count; ++i, u += gates) {
        const Index row = order_.start(step) + sweep.begin + i;
        run_row<CellMaths>(
            {hidden, u, is_gru ? v + i * gates : nullptr, h + i * hidden, c + i * hidden, nullptr},
            sweep.direction, row);
        put_row<T>({y_ + (batch_rows[row] * sizes_.directions + sweep.direction) * hidden,
                    Write::overwrite},
                   h + i * hidden, hidden);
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
      cell_row.kept = reserve.kept + row * sizes_.kept;
    }
    CellMaths::forward(cell_row);
    if (reserve_ != nullptr) {
      T* gates = Reserve<T>(reserve_, sizes_, direction).gates + row * sizes_.gates;
      put_row<T>({gates, Write::overwrite}, cell_row.gates, sizes_.gates);
    }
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
  std::array<Packed<T>, 2> input_weights_;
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
