// Thinc keeps an LSTM in one vector: for each layer and direction, W_ih, b_ih, W_hh and b_hh, with
// the gates in the order f, i, o, g. Swapping neighbouring gate blocks gives ours, and back.

#include <array>

#include "autodiff/ops/recurrent.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

template <class Weights>
auto in_thinc_order(Weights& weights) {
  return std::array{&weights.weight_ih, &weights.bias_ih, &weights.weight_hh, &weights.bias_hh};
}

void copy_swapping_gates(const Tensor& source, const Tensor& destination) {
  const Shape by_gate{4, source.size() / 4};
  for (Index gate = 0; gate < 4; ++gate) {
    const Index other = gate ^ 1;
    destination.reshape(by_gate)
        .rows(gate, gate + 1)
        .copy_from(source.reshape(by_gate).rows(other, other + 1));
  }
}

}  // namespace

std::vector<CellWeights<Tensor>> RecurrentOps::lstm_from_thinc(const Tensor& params,
                                                               const LSTMSizes& sizes) {
  const Check check("lstm_from_thinc");
  check.real("params", params, 1);
  check.at_least("the depth", sizes.depth, 1);
  check.at_least("the input width", sizes.in, 0);
  check.at_least("the hidden width", sizes.hidden, 1);
  const Index directions = sizes.bidirectional ? 2 : 1;
  const Index rows = Shape{4, sizes.hidden}.size();
  const auto size_of_layers = [&](Index count, Index width) {
    return Shape{count, directions, rows, width}.size() +
           Shape{count, directions, rows, sizes.hidden + 2}.size();
  };
  const Index expected =
      size_of_layers(1, sizes.in) + size_of_layers(sizes.depth - 1, directions * sizes.hidden);
  if (params.size() != expected) {
    check.fail<ShapeError>("params has {} values but these sizes need {}", params.size(), expected);
  }

  std::vector<CellWeights<Tensor>> stack;
  Index offset = 0;
  for (Index position = 0; position < sizes.depth * directions; ++position) {
    const Index width = position < directions ? sizes.in : directions * sizes.hidden;
    stack.push_back({empty_like(params, {rows, width}), empty_like(params, {rows, sizes.hidden}),
                     empty_like(params, {rows}), empty_like(params, {rows})});
    for (const Tensor* array : in_thinc_order(stack.back())) {
      copy_swapping_gates(params.rows(offset, offset + array->size()), *array);
      offset += array->size();
    }
  }
  return stack;
}

Tensor RecurrentOps::lstm_to_thinc(std::span<const CellWeights<Tensor>> weights) {
  const Check check("lstm_to_thinc");
  if (weights.empty()) check.fail<ShapeError>("there are no weights");
  const Tensor& first = weights.front().weight_hh;
  check.real("weight_hh", first, 2);
  const Index rows = 4 * first.shape(1);
  Index size = 0;
  for (const auto& set : weights) {
    check.rank("weight_ih", set.weight_ih, 2);
    check.like("weight_ih", set.weight_ih, first, {rows, set.weight_ih.shape(1)});
    check.like("weight_hh", set.weight_hh, first, {rows, first.shape(1)});
    check.like("bias_ih", set.bias_ih, first, {rows});
    check.like("bias_hh", set.bias_hh, first, {rows});
    for (const Tensor* array : in_thinc_order(set)) size += array->size();
  }
  Tensor params = empty_like(first, {size});
  Index offset = 0;
  for (const auto& set : weights) {
    for (const Tensor* array : in_thinc_order(set)) {
      copy_swapping_gates(*array, params.rows(offset, offset + array->size()));
      offset += array->size();
    }
  }
  return params;
}

}  // namespace autodiff
