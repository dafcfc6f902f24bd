// Recurrent layers. Their steps are small, so launch overhead dominates: a step is one product and
// one kernel (cells.cuh) for both directions, and all else is a product over the whole batch.

#include "kernels/recurrent.hpp"

#include "autodiff/core/cuda.hpp"
#include "cuda/axis_loops.cuh"
#include "cuda/blas.hpp"
#include "cuda/cells.cuh"
#include "cuda/families.hpp"
#include "cuda/recurrent_cudnn.hpp"
#include "cuda/step_order.hpp"

namespace autodiff::gpu {
namespace {

Step first_step(const CellLayer& layer, const StepOrder& order) {
  return {layer.cell,
          layer.hidden(),
          gate_count(layer.cell) * layer.hidden(),
          std::ssize(layer.directions),
          layer.layout.rows(),
          order.live(),
          order.batch_rows()};
}

Index kept_size(const CellLayer& layer) {
  const Index gates = gate_count(layer.cell);
  const Index vectors = gates + (gates == 1 ? 1 : 2);
  return Shape{layer.layout.rows(), std::ssize(layer.directions), vectors, layer.hidden()}.size();
}

template <class T>
Kept<T> kept_in(T* reserve, const Step& step) {
  const Index rows = step.rows * step.directions;
  return {reserve, reserve + rows * step.gates, reserve + rows * (step.gates + step.hidden)};
}

/// Stacks the reverse direction's matrices below the forward direction's.
template <class T>
struct StackedWeights {
  explicit StackedWeights(const CellLayer& layer) {
    const CellWeights<Tensor>& first = layer.directions.front();
    const CellWeights<Tensor>& last = layer.directions.back();
    ih = input<T>(first.weight_ih);
    hh = input<T>(first.weight_hh);
    if (&first == &last) return;
    const Index a = first.weight_ih.size();
    const Index b = first.weight_hh.size();
    memory = empty({2, a + b}, dtype_of<T>, layer.x.device());
    T* to = output<T>(memory);
    copy_each(memory, std::array<Copy, 4>{{{ih, to, a},
                                           {input<T>(last.weight_ih), to + a, a},
                                           {hh, to + 2 * a, b},
                                           {input<T>(last.weight_hh), to + 2 * a + b, b}}});
    ih = to;
    hh = to + 2 * a;
  }

  Tensor memory;
  const T* ih;
  const T* hh;
};

template <class T>
void sweep_forward(const CellLayer& layer, Tensor& y, CellState<Tensor>& final_state,
                   Tensor& reserve) {
  const Device device = layer.x.device();
  const StepOrder order(layer);
  const Step step = first_step(layer, order);
  const Index width = layer.x.shape(1);
  const Index all_gates = step.directions * step.gates;
  const StackedWeights<T> weights(layer);
  const Buffer<T> scratch(device, reserve.defined() ? 0 : step.rows * all_gates);
  const Buffer<T> products(device, step.live * all_gates);
  CellState<Tensor> state = order.by_rank(layer.initial);
  const CellWeights<Tensor>& first = layer.directions.front();
  const CellWeights<Tensor>& last = layer.directions.back();
  ForwardStep<T> cells{
      step,
      reserve.defined() ? kept_in(output<T>(reserve), step) : Kept<T>{scratch.data()},
      {optional_input<T>(first.bias_ih), optional_input<T>(last.bias_ih)},
      {optional_input<T>(first.bias_hh), optional_input<T>(last.bias_hh)},
      output<T>(state.h),
      optional_output<T>(state.c),
      output<T>(y)};

  multiply<T>(device, {step.rows, all_gates, width}, {input<T>(layer.x), width},
              {weights.ih, width, true}, {cells.kept.gates, all_gates});
  for (Index t = 0; t < order.steps(); ++t) {
    cells.step.start = order.start(t);
    cells.step.running = order.running(t);
    if (t > 0 || layer.initial.h.defined()) {
      multiply<T>(device, {order.running(t), step.gates, step.hidden, step.directions},
                  {cells.h, step.hidden, false, step.live * step.hidden},
                  {weights.hh, step.hidden, true, step.gates * step.hidden},
                  {products.data(), step.gates, Write::overwrite, step.live * step.gates});
      cells.products = products.data();
    }
    for_each(device, step.directions * order.running(t), step.hidden, cells);
  }
  order.deliver(state, layer.initial, final_state);
}

template <class T>
void deliver_biases(Device device, const BackwardStep<T>& cells,
                    std::span<const CellWeights<Into>> into) {
  const auto wanted = [](const CellWeights<Into>& set) { return set.bias_ih || set.bias_hh; };
  if (!wanted(into.front()) && !wanted(into.back())) return;
  const Both<Sink<T>> to_ih{Sink<T>(into.front().bias_ih), Sink<T>(into.back().bias_ih)};
  const Both<Sink<T>> to_hh{Sink<T>(into.front().bias_hh), Sink<T>(into.back().bias_hh)};
  const T* du = cells.du;
  const T* dv = cells.dv;
  const Index gates = cells.step.gates;
  sum_lines<Pair<T>>(
      device, {1, cells.step.rows, cells.step.directions * gates},
      [=] __device__(Index at) {
        return Pair<T>{du[at], dv[at]};
      },
      [=] __device__(Index column, Pair<T> sums) {
        const Index direction = column / gates;
        if (to_ih[direction]) to_ih[direction].put(column % gates, sums.first);
        if (to_hh[direction]) to_hh[direction].put(column % gates, sums.second);
      });
}

/// One direction's weight gradient, from the gradients of its products and their other factor.
template <class T>
void deliver_matrix(const Step& step, const T* arriving, Factor<T> factor, Into into) {
  if (!into) return;
  const Index width = into.tensor->shape(1);
  multiply<T>(into.tensor->device(), {step.gates, width, step.rows},
              {arriving, step.directions * step.gates, true}, factor,
              {output<T>(*into.tensor), width, into.write});
}

template <class T>
void sweep_back(const CellLayer& layer, const Tensor& reserve, const Tensor& dy,
                const CellState<Tensor>& dfinal, const CellLayerGradients& into) {
  const Device device = layer.x.device();
  const StepOrder order(layer);
  const Step step = first_step(layer, order);
  const Index width = layer.x.shape(1);
  const Index all_gates = step.directions * step.gates;
  const StackedWeights<T> weights(layer);
  const Buffer<T> du(device, step.rows * all_gates);
  const Buffer<T> dv = layer.cell == Cell::gru ? Buffer<T>(device, step.rows * all_gates) : du;
  const Buffer<T> dv_by_rank(device, step.live * all_gates);
  CellState<Tensor> dstate = order.by_rank(dfinal);
  BackwardStep<T> cells{step,
                        kept_in(input<T>(reserve), step),
                        optional_input<T>(dy),
                        output<T>(dstate.h),
                        optional_output<T>(dstate.c),
                        du.data(),
                        dv.data(),
                        dv_by_rank.data()};

  for (Index t = order.steps() - 1; t >= 0; --t) {
    cells.step.start = order.start(t);
    cells.step.running = order.running(t);
    for_each(device, step.directions * order.running(t), step.hidden, cells);
    if (t == 0 && !into.initial.h) break;
    multiply<T>(device, {order.running(t), step.hidden, step.gates, step.directions},
                {cells.dv_by_rank, step.gates, false, step.live * step.gates},
                {weights.hh, step.hidden, false, step.gates * step.hidden},
                {cells.dh, step.hidden, Write::add, step.live * step.hidden});
  }
  order.deliver(dstate, dfinal, into.initial);
  if (into.x) {
    multiply<T>(device, {step.rows, width, all_gates}, {cells.du, all_gates}, {weights.ih, width},
                {output<T>(*into.x.tensor), width, into.x.write});
  }
  for (Index d = 0; d < step.directions; ++d) {
    deliver_matrix<T>(step, cells.du + d * step.gates, {input<T>(layer.x), width},
                      into.directions[d].weight_ih);
    deliver_matrix<T>(step, cells.dv + d * step.gates,
                      {cells.kept.h + d * step.hidden, step.directions * step.hidden},
                      into.directions[d].weight_hh);
  }
  deliver_biases(device, cells, into.directions);
}

// Backprop must use the same implementation as its forward pass, even if the options have changed.
// So the choice is encoded in the reserve's size, modulo `way_count`, which the host can read
// without synchronizing.
enum class Way { own, cudnn, cudnn_tf32 };
constexpr Index way_count = 3;

Way way_of(Index reserve_size) { return static_cast<Way>(reserve_size % way_count); }

Way chosen_way(const CellLayer& layer) {
  const CudaOptions options = cuda_options();
  if (!options.cudnn || !suits_cudnn(layer)) return Way::own;
  return options.tf32 ? Way::cudnn_tf32 : Way::cudnn;
}

Index reserve_size_for(const CellLayer& layer, Way way) {
  const Index needed =
      way == Way::own ? kept_size(layer) : cudnn_reserve_size(layer, way == Way::cudnn_tf32);
  return ceil_div(needed, way_count) * way_count + static_cast<Index>(way);
}

struct DeviceRecurrent final : RecurrentKernels {
  void forward(const CellLayer& layer, Tensor& y, CellState<Tensor>& final_state,
               Tensor& reserve) const override {
    const Way way = reserve.defined() ? way_of(reserve.size()) : chosen_way(layer);
    if (way != Way::own) {
      return cudnn_forward(layer, way == Way::cudnn_tf32, y, final_state, reserve);
    }
    with_real_type(y.dtype(),
                   [&]<class T>(T) { sweep_forward<T>(layer, y, final_state, reserve); });
  }

  void backprop(const CellLayer& layer, const Tensor& reserve, const Tensor& dy,
                const CellState<Tensor>& dfinal, const CellLayerGradients& into) const override {
    if (const Way way = way_of(reserve.size()); way != Way::own) {
      return cudnn_backprop(layer, way == Way::cudnn_tf32, reserve, dy, dfinal, into);
    }
    with_real_type(reserve.dtype(),
                   [&]<class T>(T) { sweep_back<T>(layer, reserve, dy, dfinal, into); });
  }

  [[nodiscard]] Index reserve_size(const CellLayer& layer) const override {
    return reserve_size_for(layer, chosen_way(layer));
  }

  [[nodiscard]] bool is_reserve_size(const CellLayer& layer, Index size) const override {
    const Way way = way_of(size);
    return (way == Way::own || suits_cudnn(layer)) && size == reserve_size_for(layer, way);
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(RecurrentKernels, DeviceRecurrent)

}  // namespace autodiff::gpu
