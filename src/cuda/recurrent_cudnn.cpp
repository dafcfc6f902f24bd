// Every batch goes to cuDNN packed, longest sequence first and without the empty ones. The reserve
// holds cuDNN's own and then the packed y; backprop packs x, the states and the weights again.

#include "cuda/recurrent_cudnn.hpp"

#include <limits>
#include <vector>

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "core/fail.hpp"
#include "cuda/cudnn.hpp"

namespace autodiff::gpu {

bool suits_cudnn(const CellLayer& layer) {
  constexpr Index max_steps = 65535;
  constexpr Index max_elements = std::numeric_limits<std::int32_t>::max();
  const Index rows = layer.layout.rows();
  const Index width = layer.x.shape(1);
  const Index gates = std::ssize(layer.directions) * gate_count(layer.cell) * layer.hidden();
  return rows > 0 && width > 0 && gates > 0 && layer.layout.max_length() <= max_steps &&
         std::max(width, gates) <= max_elements / rows;
}

#ifdef AUTODIFF_WITH_CUDNN

namespace {

Shape output_shape(const CellLayer& layer) {
  return {layer.layout.rows(), std::ssize(layer.directions) * layer.hidden()};
}

/// Where y starts in the reserve, aligned like an allocation.
Index output_start(const CudnnLayer& cudnn) {
  constexpr Index alignment = 64;
  return (cudnn.reserve_size() + alignment - 1) / alignment * alignment;
}

Tensor output_in(const Tensor& reserve, const CellLayer& layer, const CudnnLayer& cudnn) {
  const Shape shape = output_shape(layer);
  return reserve.rows(output_start(cudnn), output_start(cudnn) + shape.size()).reshape(shape);
}

/// Calls `visit(ours, first, count, theirs)` for each gate's matrix and bias: `count` elements from
/// `first` on in one of `sets` are at the address `theirs`, in `space`.
template <class Value, class Visit>
void for_each_block(const CellLayer& layer, const CudnnLayer& cudnn, Tensor& space,
                    std::span<const CellWeights<Value>> sets, const Visit& visit) {
  const Index gates = gate_count(layer.cell);
  const Index hidden = layer.hidden();
  for (Index direction = 0; direction < std::ssize(sets); ++direction) {
    const CellWeights<Value>& set = sets[direction];
    for (Index id = 0; id < 2 * gates; ++id) {
      const bool on_input = id < gates;
      const Index area = hidden * (on_input ? layer.x.shape(1) : hidden);
      const auto [matrix, bias] = cudnn.locate(space, direction, id);
      visit(on_input ? set.weight_ih : set.weight_hh, id % gates * area, area, matrix);
      visit(on_input ? set.bias_ih : set.bias_hh, id % gates * hidden, hidden, bias);
    }
  }
}

// An absent bias stays zero.
Tensor pack_weights(const CellLayer& layer, const CudnnLayer& cudnn) {
  Tensor space = zeros({cudnn.weights_size()}, layer.x.dtype(), layer.x.device());
  std::vector<Copy> copies;
  for_each_block(layer, cudnn, space, layer.directions,
                 [&](const Tensor& ours, Index first, Index count, void* theirs) {
                   if (!ours.defined()) return;
                   const char* from = input<char>(ours) + first * size_of(ours.dtype());
                   copies.push_back({from, theirs, count});
                 });
  copy_each(space, copies);
  return space;
}

void deliver_weights(const CellLayer& layer, const CudnnLayer& cudnn, CudnnOperands& operands,
                     std::span<const CellWeights<Into>> into) {
  Tensor space = zeros_like(operands.weights);
  std::vector<Copy> copies;
  for_each_block(layer, cudnn, space, into, [&](Into ours, Index first, Index count, void* theirs) {
    if (!ours) return;
    char* to = output<char>(*ours.tensor) + first * size_of(space.dtype());
    copies.push_back({theirs, to, count, ours.write});
  });
  if (copies.empty()) return;
  cudnn.add_weight_gradients(operands, space);
  copy_each(space, copies);
}

CellState<Tensor> room_for(const CellState<Tensor>& state) {
  return {empty_like(state.h), state.c.defined() ? empty_like(state.c) : Tensor()};
}

CudnnOperands pack(const CellLayer& layer, const StepOrder& order, const CudnnLayer& cudnn) {
  return {order.pack_rows(layer.x), order.by_rank(layer.initial), pack_weights(layer, cudnn)};
}

}  // namespace

Index cudnn_reserve_size(const CellLayer& layer, bool tf32) {
  const StepOrder order(layer);
  return output_start(CudnnLayer(layer, order, {true, tf32})) + output_shape(layer).size();
}

void cudnn_forward(const CellLayer& layer, bool tf32, Tensor& y, CellState<Tensor>& final_state,
                   Tensor& reserve) {
  const StepOrder order(layer);
  const CudnnLayer cudnn(layer, order, {reserve.defined(), tf32});
  CudnnOperands operands = pack(layer, order, cudnn);
  operands.y = reserve.defined() ? output_in(reserve, layer, cudnn) : empty_like(y);
  operands.reserve = reserve;
  CellState<Tensor> state = room_for(operands.initial);
  cudnn.forward(operands, state);
  order.unpack_rows(operands.y, overwrite(y));
  order.deliver(state, layer.initial, final_state);
}

void cudnn_backprop(const CellLayer& layer, bool tf32, const Tensor& reserve, const Tensor& dy,
                    const CellState<Tensor>& dfinal, const CellLayerGradients& into) {
  const StepOrder order(layer);
  const CudnnLayer cudnn(layer, order, {true, tf32});
  CudnnOperands operands = pack(layer, order, cudnn);
  operands.y = output_in(reserve, layer, cudnn);
  operands.reserve = reserve.rows(0, cudnn.reserve_size()).clone();  // cuDNN overwrites it
  Tensor dx = empty_like(operands.x);
  CellState<Tensor> dinitial = room_for(operands.initial);
  cudnn.backprop_data(operands, dy.defined() ? order.pack_rows(dy) : zeros_like(operands.y),
                      order.by_rank(dfinal), dx, dinitial);
  if (into.x) order.unpack_rows(dx, into.x);
  order.deliver(dinitial, dfinal, into.initial);
  deliver_weights(layer, cudnn, operands, into.directions);
}

#else

namespace {

[[noreturn]] void refuse() {
  fail<DeviceError>("CudaOptions::cudnn is set, but this build of autodiff found no cuDNN 9");
}

}  // namespace

Index cudnn_reserve_size(const CellLayer&, bool) { refuse(); }

void cudnn_forward(const CellLayer&, bool, Tensor&, CellState<Tensor>&, Tensor&) { refuse(); }

void cudnn_backprop(const CellLayer&, bool, const Tensor&, const Tensor&, const CellState<Tensor>&,
                    const CellLayerGradients&) {
  refuse();
}

#endif

}  // namespace autodiff::gpu
